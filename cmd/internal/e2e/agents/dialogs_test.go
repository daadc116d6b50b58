//go:build full && linux

package agents

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/control"
	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

// answerable are the CLIs whose dialogs can be answered from elsewhere.
var answerable = []string{"claude", "codex", "opencode", "kilo"}

var allow = control.Answer{Decision: control.Allow}

func refuse(reason string) control.Answer {
	return control.Answer{Decision: control.Refuse, Reason: reason}
}

// An asker is the terminal of the agent bob, whose CLI asks before it edits, and the person's channel to it.
type asker struct {
	*terminal
	person control.Client
}

func newAsker(t testing.TB, cli string) asker {
	w := newWorld(t, cli)
	w.Env = w.With("EARSHOT_LOG=debug")
	switch cli {
	case "codex":
		w.replace(".codex/config.toml", "model =", "sandbox_mode = \"read-only\"\nmodel =")
	case "opencode", "kilo":
		w.replace(".config/"+cli+"/"+cli+".json", `"bash": "ask"`, `"bash": "ask", "edit": "ask"`)
	}
	w.setup()
	return asker{terminal: w.open("bob", cli).join(), person: w.Person()}
}

func eachAsker(t *testing.T, test func(bob asker)) {
	t.Parallel()
	for _, cli := range answerable {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			test(newAsker(t, cli))
		})
	}
}

func (a asker) awaitDialogs(count int) (dialogs []control.Dialog) {
	a.T.Helper()
	a.await("the person is shown the dialogs", func() bool {
		var err error
		dialogs, err = a.person.Dialogs(a.T.Context(), "bob")
		testenv.Must(a.T, err)
		return len(dialogs) == count
	})
	return dialogs
}

// asks has the model make a call, and returns its dialog.
func (a asker) asks(call reply, kind control.Kind) control.Dialog {
	a.T.Helper()
	a.enter(cue(call))
	dialog := a.awaitDialogs(1)[0]
	if dialog.Kind != kind || dialog.Folder != a.project || dialog.Unanswerable != "" {
		a.T.Fatalf("the person is shown %+v", dialog)
	}
	return dialog
}

func (a asker) try(dialog control.Dialog, answer control.Answer) error {
	return a.person.Answer(a.T.Context(), "bob", dialog.ID, answer)
}

// answer closes the only dialog, and waits for the end of the turn.
func (a asker) answer(dialog control.Dialog, answer control.Answer) {
	a.T.Helper()
	if err := a.try(dialog, answer); err != nil {
		a.T.Fatalf("%v\n%s", err, a.screen())
	}
	a.awaitIdle()
	a.awaitDialogs(0)
}

func (a asker) has(file string) bool {
	_, err := os.Stat(filepath.Join(a.project, file))
	return err == nil
}

func (a asker) shell(command string) reply { return programs[a.cli].shell(command) }

func (a asker) expectTold(words string) {
	a.T.Helper()
	if told := a.last().fresh(fromTool) + a.last().fresh(fromUser); !strings.Contains(told, words) {
		a.T.Errorf("the model was told %q, without %q", told, words)
	}
}

func (a asker) expectShown(text string, parts ...string) {
	a.T.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			a.T.Errorf("the person is shown %q, without %q", text, part)
		}
	}
}

// One terminal goes through all the kinds, because starting one takes most of the time.
func TestThePersonSeesAndAnswersEachKindOfDialog(t *testing.T) {
	eachAsker(t, func(bob asker) {
		allowsACommand(bob)
		refusesACommand(bob)
		allowsAnEdit(bob)
		refusesAndAllowsAnotherTool(bob)
		answersQuestions(bob)
		if bob.cli == "claude" {
			refusesAndApprovesAPlan(bob)
		}
		bob.Run("send", "bob", "note:afterwards")
		bob.awaitMail("note:afterwards")

		if stored := bob.sh(`grep -rlE "hush" "$EARSHOT_DIR" ~/.local/state/earshot ~/.cache/earshot 2>/dev/null || true`); stored != "" {
			bob.T.Errorf("a dialog's content or a reason is in %s", stored)
		}
		bob.expectShown(bob.sh(`grep decision "$EARSHOT_DIR/logs/bob.jsonl"`), `"decision":"allow","tool":"`, `"decision":"refuse","tool":"`)
	})
}

func allowsACommand(bob asker) {
	dialog := bob.asks(bob.shell("touch hush-allowed # $& ${cwd} \u202e\n# the end"), control.KindCommand)
	bob.expectShown(dialog.Content, "touch hush-allowed # ", "$& ${cwd} <U+202E>\n# the end")
	bob.awaitScreen(programs[bob.cli].dialog)
	time.Sleep(6 * time.Second) // longer than any other hook may take
	bob.answer(dialog, allow)
	if !bob.has("hush-allowed") {
		bob.T.Error("the command did not run")
	}
}

func refusesACommand(bob asker) {
	bob.answer(bob.asks(bob.shell("touch hush-refused"), control.KindCommand), refuse("hush, use make"))
	bob.expectTold("hush, use make")
	bob.answer(bob.asks(bob.shell("touch hush-refused"), control.KindCommand), refuse(""))
	if bob.has("hush-refused") {
		bob.T.Error("the command ran")
	}
}

// editOfNotes replaces the one line of notes.md with "hush."
func editOfNotes(bob asker) reply {
	notes := filepath.Join(bob.project, "notes.md")
	edit := reply{tool: "edit", args: object{"filePath": notes, "oldString": "Notes.", "newString": "hush."}}
	switch bob.cli {
	case "claude":
		bob.prompt(cue(reply{tool: "Read", args: object{"file_path": notes}}))
		edit = reply{tool: "Edit", args: object{"file_path": notes, "old_string": "Notes.", "new_string": "hush."}}
	case "gemini":
		edit = reply{tool: "write_file", args: object{"file_path": notes, "content": "hush.\n"}}
	case "codex":
		edit = tool("exec_command", "cmd")("apply_patch <<'E'\n*** Begin Patch\n*** Update File: notes.md\n@@\n-Notes.\n+hush.\n*** End Patch\nE")
	}
	return edit
}

func allowsAnEdit(bob asker) {
	dialog := bob.asks(editOfNotes(bob), control.KindDiff)
	bob.expectShown(dialog.Content, "File: "+bob.project+"/notes.md\n", "\n-Notes.\n+hush.\n")
	bob.answer(dialog, allow)
	if got := bob.read("project/notes.md"); got != "hush.\n" {
		bob.T.Errorf("the file holds %q", got)
	}
}

func refusesAndAllowsAnotherTool(bob asker) {
	ask := call("ask", object{"agent": "nobody", "prompt": "hush"})
	dialog := bob.asks(ask, control.KindTool)
	bob.expectShown(dialog.Tool+dialog.Content, "ask", `"prompt": "hush"`)
	bob.answer(dialog, refuse("hush, too dear"))
	bob.expectTold("hush, too dear")
	bob.answer(bob.asks(ask, control.KindTool), allow)
	bob.expectTold("nobody")
}

// twoQuestions also puts Codex into the mode in which it may ask.
func twoQuestions(bob asker) reply {
	question := func(id string) object {
		options := []object{{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cold"}}
		asked := object{"question": "Which hush " + id + "?", "header": id, "options": options}
		switch bob.cli {
		case "claude":
			asked["multiSelect"] = id == "wall"
		case "codex":
			asked["id"] = id
		default:
			asked["multiple"] = id == "wall"
		}
		return asked
	}
	ask := reply{tool: "question", args: object{"questions": []object{question("wall"), question("door")}}}
	switch bob.cli {
	case "claude":
		ask.tool = "AskUserQuestion"
	case "codex":
		ask.tool = "request_user_input"
		bob.command("/plan")
		bob.awaitScreen(`(?i)plan mode|· plan`)
	}
	return ask
}

func answersQuestions(bob asker) {
	ask := twoQuestions(bob)
	dialog := bob.asks(ask, control.KindQuestion)
	if len(dialog.Questions) != 2 || dialog.Questions[1].Text != "Which hush door?" || dialog.Questions[0].Choices[1] != (control.Choice{Label: "Blue", Description: "cold"}) {
		bob.T.Fatalf("the person is shown %+v", dialog)
	}
	chosen, words := []int{0, 1}, "Red, Blue"
	if bob.cli == "codex" { // which takes only one
		chosen, words = []int{1}, "Blue"
	}
	bob.answer(dialog, control.Answer{Decision: control.Allow, Replies: []control.Reply{{Choices: chosen}, {Text: "hush green"}}})
	bob.expectTold(words)
	bob.expectTold("hush green")
	bob.answer(bob.asks(ask, control.KindQuestion), refuse("hush, you decide"))
	bob.expectTold("hush, you decide")
}

// writePlan returns the call that asks for its approval.
func writePlan(bob asker) reply {
	bob.prompt(cue(reply{tool: "EnterPlanMode", args: object{}}))
	bob.awaitScreen("plan mode on")
	told := bob.last().all(fromUser) + bob.last().all(fromTool) + bob.last().all(fromSystem)
	file, _, _ := strings.Cut(told[strings.Index(told, bob.Home+"/.claude/plans/"):], ".md")
	bob.prompt(cue(reply{tool: "Write", args: object{"file_path": file + ".md", "content": "# hush\n\n1. Paint.\n"}}))
	return reply{tool: "ExitPlanMode", args: object{}}
}

func refusesAndApprovesAPlan(bob asker) {
	exit := writePlan(bob)
	dialog := bob.asks(exit, control.KindPlan)
	bob.expectShown(dialog.Content+dialog.OnAllow, "# hush\n\n1. Paint.", "ends plan mode")
	bob.answer(dialog, refuse("hush, sand first"))
	bob.expectTold("hush, sand first")
	bob.awaitScreen("plan mode on")
	bob.answer(bob.asks(exit, control.KindPlan), allow)
	bob.expectTold("approved your plan")
	bob.awaitScreen("manual mode on")
}

func TestNoAnswerLandsOnADialogThatWasNotShown(t *testing.T) {
	eachAsker(t, func(bob asker) {
		isAnsweredInTheTerminalFirst(bob)
		opensTheNextAtOnce(bob)
		opensTwoAtOnce(bob)
		isAnsweredByTwoClients(bob)
		asksForASubagent(bob)
		outlivesTheServer(bob)
	})
}

// approveWhenShown waits a moment, since some CLIs take no key just after a dialog has opened.
func (a asker) approveWhenShown() {
	a.T.Helper()
	a.awaitScreen(programs[a.cli].dialog)
	time.Sleep(time.Second)
	a.approve()
}

func isAnsweredInTheTerminalFirst(bob asker) {
	dialog := bob.asks(bob.shell("touch early; sleep 2; touch late"), control.KindCommand)
	bob.approveWhenShown()
	for !bob.has("early") && bob.T.Context().Err() == nil {
		time.Sleep(time.Millisecond)
	}
	if err := bob.try(dialog, refuse("")); !errors.Is(err, control.ErrGone) {
		bob.T.Errorf("the late answer got %v", err)
	}
	bob.awaitIdle()
	if !bob.has("late") {
		bob.T.Error("the late answer ended the command")
	}
}

// opensTheNextAtOnce asks twice in the same words, so that only the id tells the dialogs apart.
func opensTheNextAtOnce(bob asker) {
	count := bob.shell("echo x >>count")
	twice := count
	twice.then = &count
	first := bob.asks(twice, control.KindCommand)
	asked := len(bob.requests())
	bob.approveWhenShown()
	bob.await("the model makes the next call", func() bool { return len(bob.requests()) > asked })
	second := bob.awaitDialogs(1)[0]
	if err := bob.try(first, allow); !errors.Is(err, control.ErrGone) {
		bob.T.Errorf("the answer to the first got %v", err)
	}
	bob.answer(second, refuse(""))
	if got := bob.read("project/count"); got != "x\n" {
		bob.T.Errorf("the commands wrote %q", got)
	}
}

// opensTwoAtOnce allows the one that is not on the CLI's screen.
func opensTwoAtOnce(bob asker) {
	use := func(name string) reply { return bob.shell("cat ../" + name) }
	if bob.cli == "claude" { // which runs only such tools side by side
		use = func(name string) reply { return tool("Read", "file_path")(filepath.Join(bob.Home, name)) }
	}
	bob.write("left", "text of left")
	bob.write("right", "text of right")
	if bob.cli == "kilo" || bob.cli == "opencode" { // which would first ask about the folder
		use = func(name string) reply { return bob.shell("echo text of " + name + " | tr a-z a-z") }
	}
	bob.enter(cue(use("left"), use("right")))
	dialogs := bob.awaitDialogs(2)
	allowed, refused := "right", "left"
	if !strings.Contains(dialogs[1].Content, allowed) {
		allowed, refused = refused, allowed
	}
	if bob.cli == "kilo" || bob.cli == "opencode" {
		bob.expectShown(dialogs[0].OnRefuse, "all 2")
	}
	err := bob.try(dialogs[1], allow)
	if isAsDue := err == nil && bob.cli != "claude" || errors.Is(err, control.ErrUnconfirmed) && bob.cli == "claude"; !isAsDue {
		bob.T.Errorf("the first answer got %v", err)
	}
	left := bob.awaitDialogs(1)[0]
	bob.expectShown(left.Content, refused)
	bob.answer(left, refuse(""))
	bob.expectTold("text of " + allowed)
	if told := bob.last().fresh(fromTool); strings.Contains(told, "text of "+refused+"\n") {
		bob.T.Errorf("the refused call ran: %s", told)
	}
}

func isAnsweredByTwoClients(bob asker) {
	dialog := bob.asks(bob.shell("touch contested"), control.KindCommand)
	refusal := make(chan error)
	go func() { refusal <- bob.try(dialog, refuse("")) }()
	allowErr, refuseErr := bob.try(dialog, allow), <-refusal
	bob.awaitIdle()
	if (allowErr == nil) == (refuseErr == nil) || (allowErr == nil) != bob.has("contested") {
		bob.T.Errorf("the allow got %v and the refusal %v, and the command ran: %v", allowErr, refuseErr, bob.has("contested"))
	}
}

func asksForASubagent(bob asker) {
	job := "seat-sub " + cue(bob.shell("touch delegated"))
	delegate := reply{tool: "task", args: object{"description": "Touch", "prompt": job, "subagent_type": "general"}}
	switch bob.cli {
	case "claude":
		delegate = reply{tool: "Agent", args: object{"description": "Touch", "prompt": job, "subagent_type": "general-purpose"}}
	case "codex":
		delegate = reply{tool: "spawn_agent", namespace: "multi_agent_v1", args: object{"message": job}}
	}
	bob.enter(cue(delegate))
	bob.awaitScreen(programs[bob.cli].dialog)
	dialog := bob.awaitDialogs(1)[0]
	bob.expectShown(dialog.Content, "touch delegated")
	bob.await("it is blocked", func() bool { return bob.agent("bob").Activity == mesh.Blocked })
	err := bob.try(dialog, allow)
	if (bob.cli == "claude" || bob.cli == "codex") != (err != nil) || (err != nil) != (dialog.Unanswerable != "") {
		bob.T.Fatalf("the answer to %+v got %v", dialog, err)
	}
	if err != nil {
		bob.approveWhenShown()
	}
	bob.await("the subagent's command has run", func() bool { return bob.has("delegated") })
	bob.awaitDialogs(0)
	bob.await("it is idle", func() bool { return bob.agent("bob").Activity == mesh.Idle })
	time.Sleep(settle) // for the turn that the subagent's end starts
}

// serversPid is that of bob's server, for a shell.
const serversPid = `$(grep -o '"pid":[0-9]*' "$EARSHOT_DIR/agents/bob.json" | tr -dc 0-9)`

func outlivesTheServer(bob asker) {
	dialog := bob.asks(bob.shell("touch survived"), control.KindCommand)
	bob.sh("kill -9 " + serversPid)
	time.Sleep(settle)
	if err := bob.try(dialog, allow); err == nil || bob.has("survived") {
		bob.T.Errorf("the answer got %v, and the command ran: %v", err, bob.has("survived"))
	}
	bob.approveWhenShown()
	bob.await("the command has run", func() bool { return bob.has("survived") })
}

func TestAnotherCodexIsStillWokenAfterThePersonHasLookedAtADialog(t *testing.T) {
	t.Parallel()
	bob := newAsker(t, "codex")
	ann := bob.open("ann", "codex").join()
	bob.asks(bob.shell("touch seen"), control.KindCommand)
	time.Sleep(settle)
	if recipient := bob.JSON("send", "ann", "note:hello").Recipients[0]; recipient.Status != mesh.WillWake {
		t.Fatalf("the sender was told %+v", recipient)
	}
	ann.awaitMail("note:hello")
}

func TestTwoCallsWithOneIDAreNotShownAsEachOther(t *testing.T) {
	t.Parallel()
	bob := newAsker(t, "opencode")
	first, second := bob.shell("touch first"), bob.shell("touch second")
	first.id, second.id = "same", "same"
	inTurn := first
	inTurn.then = &second
	testenv.Must(t, bob.try(bob.asks(inTurn, control.KindCommand), refuse("")))
	bob.await("the next call is shown", func() bool { return strings.Contains(fmt.Sprint(bob.awaitDialogs(1)), "touch second") })
	bob.answer(bob.awaitDialogs(1)[0], refuse(""))

	bob.enter(cue(first, second))
	dialogs := bob.awaitDialogs(2)
	bob.expectShown(fmt.Sprint(dialogs), "touch first", "touch second")
	if dialogs[0].Unanswerable == "" && dialogs[1].Unanswerable == "" {
		t.Errorf("the person is shown %+v", dialogs)
	}
}

func TestCodexsPatchShowsAMoveAndWhatItReplaces(t *testing.T) {
	t.Parallel()
	bob := newAsker(t, "codex")
	bob.write("project/dear.md", "Dear.\n")
	bob.write("project/dearer.md", "Dearer.\n")
	const patch = "*** Update File: notes.md\n*** Move to: dear.md\n@@\n-Notes.\n+Moved.\n*** Add File: dearer.md\n+Added.\n"
	dialog := bob.asks(tool("exec_command", "cmd")("apply_patch <<'E'\n*** Begin Patch\n"+patch+"*** End Patch\nE"), control.KindDiff)
	bob.expectShown(dialog.Content, "Moved to: "+filepath.Join(bob.project, "dear.md"))
	bob.expectShown(dialog.OnAllow, "replaces all", "dear.md", "dearer.md")
	bob.answer(dialog, allow)
	if got := bob.read("project/dear.md") + bob.read("project/dearer.md"); got != "Moved.\nAdded.\n" {
		t.Errorf("the files hold %q", got)
	}
}

func TestThePluginsTokenNeitherReadsNorAnswersADialog(t *testing.T) {
	t.Parallel()
	bob := newAsker(t, "opencode")
	dialog := bob.asks(bob.shell("touch hush"), control.KindCommand)
	port, token, _ := strings.Cut(bob.sh(`tr '\0' '\n' </proc/`+serversPid+`/environ | sed -n s/EARSHOT_OPENCODE_BELL=//p`), " ")
	token = strings.TrimSpace(token)
	for request, wanted := range map[string]string{
		`{"token":"` + token + `","privileged":"dialogs"}`:          "ENOENT",
		`{"token":"` + token + `","privileged":"answer","args":{}}`: "ENOENT",
		`{"token":"` + token + `","call":"dialogs"}`:                "not a function",
	} {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		testenv.Must(t, err)
		fmt.Fprintln(conn, request)
		in := bufio.NewReader(conn)
		first, _ := in.ReadString('\n')
		fmt.Fprintln(conn)
		second, _ := in.ReadString('\n')
		conn.Close()
		if told := first + second; !strings.Contains(told, wanted) || strings.Contains(told, "hush") {
			t.Errorf("%s got %s", request, told)
		}
	}
	bob.answer(dialog, refuse(""))
}

func TestADialogThatOnlyAHookTellsOfIsShownAndNotAnswered(t *testing.T) {
	t.Parallel()
	for _, cli := range []string{"gemini", "copilot"} {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			bob := newAsker(t, cli)
			bob.enter(cue(bob.shell("touch shown")))
			dialog := bob.awaitDialogs(1)[0]
			bob.expectShown(dialog.Content, "touch shown")
			if err := bob.try(dialog, allow); err == nil || err.Error() != dialog.Unanswerable {
				t.Errorf("the answer to %+v got %v", dialog, err)
			}
			bob.approveWhenShown()
			bob.awaitIdle()
			bob.awaitDialogs(0)
		})
	}
}
