package tools

import "testing"

func TestTheLongestWaitOfEachClient(t *testing.T) {
	t.Setenv("CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS", "")
	longest := tool{name: "longest", handler: handle(func(c *call, _ struct{}) (map[string]string, error) {
		return map[string]string{"wait": c.waitOf(1000).String()}, nil
	})}
	for client, want := range map[string]string{"claude-code": `{"wait":"1m50s"}`, "unknown": `{"wait":"4m0s"}`} {
		if got := newBench(t, client).call(longest, "{}"); got != want {
			t.Errorf("%s got %s, want %s", client, got, want)
		}
	}
}
