package clis

import (
	"cmp"
	"os"
	"strings"
)

// qwenNonReadingTools are named one by one, since safe mode ignores a list of the tools to keep.
// Several need no approval, such as the one that makes a worktree and a branch.
const qwenNonReadingTools = `
	write_file edit notebook_edit run_shell_command exec monitor lsp save_memory todo_write skill workflow
	enter_worktree exit_worktree enter_plan_mode exit_plan_mode ask_user_question
	agent create_sub_session list_agents send_message request_shutdown team_create team_delete team_plan_approval
	task_create task_list task_stop task_update cron_create cron_delete cron_list loop_wakeup get_goal propose_goal update_goal
	artifact record_artifact record_source report_findings image_gen display_image
	web_fetch web_search read_mcp_resource tool_search tool_call`

// qwenOneShot loads no MCP servers, hooks or rules that allow a tool. With nobody to ask, all that needs approval is refused.
func qwenOneShot(t turn) (run, error) {
	r := run{args: strings.Fields("--safe-mode --approval-mode default -o stream-json"), stdin: t.prompt, parse: parseQwenEvents}
	r.args = append(r.args, "--exclude-tools="+strings.Join(strings.Fields(qwenNonReadingTools), ","))
	if t.session != "" {
		r.args = append(r.args, "--resume", t.session)
	}
	if t.fork {
		r.args = append(r.args, "--fork-session")
		r.deleteSession = deleteQwenSession
	}
	return r, nil
}

// parseQwenEvents also finds the session of a run that was stopped.
func parseQwenEvents(stdout string) output {
	type event struct {
		Type    string
		Result  string
		IsError bool   `json:"is_error"`
		Session string `json:"session_id"`
		Error   struct{ Message string }
	}
	var out output
	for _, e := range jsonLines[event](stdout) {
		out.session = cmp.Or(out.session, e.Session)
		switch {
		case e.Type != "result":
		case e.IsError:
			out = output{complaint: cmp.Or(e.Result, e.Error.Message), session: out.session}
		default:
			out = output{answer: e.Result, session: out.session}
		}
	}
	return out
}

func deleteQwenSession(id string, _ func(...string)) {
	for _, file := range filesIn(envOr("QWEN_RUNTIME_DIR", qwenDir()), "projects/*/chats/"+id+".*") {
		_ = os.Remove(file) // the answer is good without it
	}
}
