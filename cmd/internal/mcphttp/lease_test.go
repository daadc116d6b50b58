package mcphttp

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"earshot/cmd/internal/pane"
	"earshot/cmd/internal/tools"
	"earshot/mesh"
)

// An httpStage is the HTTP transports without a network, on virtual time.
type httpStage struct {
	*testing.T
	*Handlers
}

func onHTTPStage(t *testing.T, play func(httpStage)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		m, err := mesh.Open(t.TempDir(), mesh.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer m.Close()
		config := tools.Config{Mesh: m, Panes: pane.NewManager(pane.Settings{Off: true}, zerolog.Nop()), Set: tools.Standard()}
		st := httpStage{T: t, Handlers: New(t.Context(), config)}
		defer st.Close()
		play(st)
	})
}

func (st httpStage) post(w http.ResponseWriter, query, body string, headers ...string) {
	r := httptest.NewRequest(http.MethodPost, "/mcp?"+query, strings.NewReader(`{"jsonrpc":"2.0","id":1,`+body+"}"))
	for _, header := range append(headers, "Content-Type: application/json", "Accept: */*") {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Set(name, value)
	}
	st.ServeMCP(w, r)
	synctest.Wait()
}

func (st httpStage) initialize(query string) (header string) {
	w := httptest.NewRecorder()
	st.post(w, query, `"method":"initialize","params":{"protocolVersion":"2025-11-25"}`)
	return "Mcp-Session-Id: " + w.Header().Get("Mcp-Session-Id")
}

func (st httpStage) call(session, params, want string) {
	st.Helper()
	w := httptest.NewRecorder()
	st.post(w, "", `"method":"tools/call","params":`+params, session)
	if !strings.Contains(w.Body.String(), want) {
		st.Fatalf("%s returned %s, without %s", params, w.Body, want)
	}
}

func (st httpStage) callStatelessly(w http.ResponseWriter, name, tool string) {
	const meta = `{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	st.post(w, "name="+name, fmt.Sprintf(`"method":"tools/call","params":{"name":%q,"_meta":%s}`, tool, meta),
		"Mcp-Protocol-Version: 2026-07-28", "Mcp-Method: tools/call", "Mcp-Name: "+tool)
}

func (st httpStage) onlineAfter(span time.Duration, want ...string) {
	st.Helper()
	time.Sleep(span)
	synctest.Wait()
	if got := st.server.Mesh.View().Online(); !slices.Equal(got, want) {
		st.Fatalf("online after %v: %v, want %v", span, got, want)
	}
}

func TestAStatelessClientIsOnlineFor15Seconds(t *testing.T) {
	onHTTPStage(t, func(st httpStage) {
		for range 2 {
			st.callStatelessly(httptest.NewRecorder(), "bob", "agents")
			st.onlineAfter(10*time.Second, "bob")
			st.callStatelessly(httptest.NewRecorder(), "bob", "agents")
			st.onlineAfter(14*time.Second, "bob")
			st.onlineAfter(time.Second)
		}
	})
}

func TestAnAbandonedSessionGivesUpItsName(t *testing.T) {
	onHTTPStage(t, func(st httpStage) {
		session := st.initialize("")
		st.call(session, `{"name":"join","arguments":{"name":"bob"}}`, `"name":"bob"`)
		st.onlineAfter(5*time.Minute-time.Second, "bob")
		st.onlineAfter(time.Second)
		st.call(session, `{"name":"agents"}`, `"you":"bob"`)
		st.onlineAfter(5 * time.Minute)
		st.call(st.initialize("name=bob"), `{"name":"agents"}`, `"you":"bob"`)
		st.call(session, `{"name":"agents"}`, "held by")
	})
}

func TestTooManySessionsDisplaceTheLongestIdle(t *testing.T) {
	onHTTPStage(t, func(st httpStage) {
		first := st.initialize("name=bob")
		st.onlineAfter(time.Second, "bob")
		second := st.initialize("name=cy")
		for range maxLeases - 1 {
			st.initialize("")
		}
		st.onlineAfter(0, "cy")
		st.call(first, `{"name":"agents"}`, "initialize again")
		st.call(second, `{"name":"agents"}`, `"you":"cy"`)
	})
}

// A brokenPipe takes bytes, as a buffer does, and then fails to send them.
type brokenPipe struct{ http.ResponseWriter }

func (brokenPipe) FlushError() error { return errors.New("broken pipe") }

func TestAResultThatCannotBeFlushedLeavesMailUnread(t *testing.T) {
	onHTTPStage(t, func(st httpStage) {
		st.call(st.initialize(""), `{"name":"send","arguments":{"to":"bob","text":"keep me"}}`, "never_joined")
		for _, attempt := range []struct{ broken, carries bool }{{broken: true, carries: true}, {carries: true}, {}} {
			recorder := httptest.NewRecorder()
			var w http.ResponseWriter = recorder
			if attempt.broken {
				w = brokenPipe{ResponseWriter: w}
			}
			st.callStatelessly(w, "bob", "messages")
			if strings.Contains(recorder.Body.String(), "keep me") != attempt.carries {
				st.Fatalf("%+v: %s", attempt, recorder.Body)
			}
		}
	})
}
