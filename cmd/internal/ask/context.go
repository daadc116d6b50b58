package ask

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/refusal"
	"earshot/cmd/internal/render"
	"earshot/mesh"
)

// An Inquiry is a Question that may have a context: an agent's session, or an earlier answer's.
// With either, CLI can be left out, and Cwd and Model default to the session's.
type Inquiry struct {
	Question
	// Agent is asked in place of CLI, through a fork of its session.
	Agent string
	// Conversation is that of an earlier Reply, to go on with.
	Conversation string
	// Session confirms the CLI's session of a Conversation that an earlier version kept. Only the person may give it.
	Session string
	// Keep asks for a Reply that has a Conversation.
	Keep bool
}

// A Reply is the answer to an Inquiry.
type Reply struct {
	Answer       string
	Conversation string
	// CLI is the name of the one that answered.
	CLI string
	// ID is the answer's in the asker's log. Without one, NotStored says why.
	ID        string
	NotStored error
}

// An Asker puts inquiries, and notes them in its log.
type Asker struct {
	CLIs    CLIs
	Mesh    *mesh.Mesh
	Name    string
	Project mesh.Project
	// ShowPane gives an agent a pane.
	ShowPane func(names ...string)
}

// Ask is [CLIs.Ask] with a context. A fork is a copy of a session, so the agent itself notices nothing.
func (a Asker) Ask(ctx context.Context, in Inquiry) (Reply, error) {
	of, err := a.conversationFor(in)
	if err != nil {
		return Reply{}, err
	}
	r, err := a.CLIs.prepare(in.within(of))
	if err != nil {
		return Reply{}, err
	}
	of.CLI = r.cli.Name
	t := a.turnFor(in, of)
	if t.Keep && !r.cli.Resumes {
		return Reply{}, refusal.Errorf("earshot cannot continue a run of %s; leave out keep, or ask one of %s", r.cli.Title, a.listOf(canResume))
	}
	ask, err := a.Mesh.NewAsk(a.Name, a.Project, of, in.Prompt)
	if err != nil {
		return Reply{}, err
	}
	// A folder that cannot be written, as in a sandbox, stops only an ask that needs it.
	if err := ask.Begin(); err != nil && t.Keep && of.ID == "" {
		return Reply{}, fmt.Errorf("the conversation cannot be kept: %w", err)
	}
	if a.Name != mesh.Human && a.Name != mesh.Script {
		a.ShowPane(a.Name)
	}

	out, err := r.take(ctx, t)
	if err != nil {
		_ = ask.Fail(err) // the asker is told anyway
		return Reply{}, err
	}
	reply := Reply{Answer: out.Answer, Conversation: of.ID, CLI: of.CLI}
	if !t.Keep || of.ID != "" {
		reply.ID, reply.NotStored = ask.End(out.Answer)
		return reply, nil
	}
	// To continue the agent's own session would write into it.
	if !SessionID().MatchString(out.Session) || out.Session == t.Session {
		_, _ = ask.End(out.Answer) // the error has the answer too
		return Reply{}, fmt.Errorf("%s named no session to continue; update it, or leave out keep. It answered: %s", r.cli.Title, out.Answer)
	}
	cwd, _ := filepath.Abs(r.Cwd) // without one, a follow-up runs where it is asked
	reply.ID, reply.NotStored = ask.Keep(out.Answer, mesh.Conversation{CLI: of.CLI, Session: out.Session, Cwd: cwd, Model: r.Model})
	reply.Conversation = reply.ID
	return reply, nil
}

// conversationFor finds the session that an inquiry starts from, if it has one.
func (a Asker) conversationFor(in Inquiry) (mesh.Conversation, error) {
	hasCLI := strings.TrimSpace(in.CLI) != ""
	hasAgent := strings.TrimSpace(in.Agent) != ""
	switch {
	case hasCLI && hasAgent:
		return mesh.Conversation{}, refusal.Errorf("both a CLI and an agent are given; name only the CLI for a fresh run, or only the agent for a fork of its session")
	case strings.TrimSpace(in.Conversation) != "":
		return a.kept(in)
	case in.Session != "":
		return mesh.Conversation{}, refusal.Errorf("--session only confirms a conversation; add --conversation, or leave it out")
	case hasAgent:
		return a.forkable(in)
	case !hasCLI:
		return mesh.Conversation{}, refusal.Errorf("there is nobody to ask; give a cli (%s), an agent or a conversation", strings.Join(a.CLIs.Askable(), ", "))
	}
	return mesh.Conversation{CLI: in.CLI}, nil
}

// kept lets the inquiry repeat the CLI or the agent that the conversation is with, but name no other.
func (a Asker) kept(in Inquiry) (mesh.Conversation, error) {
	of, err := a.Mesh.KeptConversation(in.Conversation)
	if errors.Is(err, mesh.ErrUnconfirmed) {
		of, err = a.confirm(in, of)
	}
	if err != nil {
		return of, err
	}
	if in.Session != "" && in.Session != of.Session {
		return of, refusal.Errorf("the conversation %s has another session; leave out --session", of.ID)
	}
	if strings.TrimSpace(in.CLI) != "" && a.CLIs.lookup(in.CLI) != a.CLIs.lookup(of.CLI) {
		return of, refusal.Errorf("the conversation %s is with %s, not %.40q; name that CLI, or none", of.ID, of.CLI, in.CLI)
	}
	if strings.TrimSpace(in.Agent) != "" && !a.means(in.Agent, of.Agent) {
		return of, refusal.Errorf("the conversation %s is not with a fork of %.40q; leave out the agent or the conversation", of.ID, in.Agent)
	}
	if !SessionID().MatchString(of.Session) {
		return of, refusal.Errorf("the conversation %s names no session; begin a new one with keep", of.ID)
	}
	return of, checkFolder(in, of)
}

// confirm takes an old conversation's CLI, session, folder and model from the inquiry, or else shows those in the log.
func (a Asker) confirm(in Inquiry, of mesh.Conversation) (mesh.Conversation, error) {
	if !a.CLIs.IsAskable(in.CLI) || !SessionID().MatchString(in.Session) {
		words := []string{"earshot", "ask", "--conversation", of.ID, "--session", of.Session, "--cwd", of.Cwd}
		if of.Model != "" {
			words = append(words, "--model", of.Model)
		}
		return of, refusal.Errorf("the conversation %s is only in earshot's folder, which sandboxes and containers can write to, so it was not continued. "+
			"If it is the person's own, they can run this once, with a prompt:\n  %s", of.ID, render.ShellWords(append(words, "--", of.CLI, "PROMPT")...))
	}
	of.CLI = a.CLIs.lookup(in.CLI).Name
	of.Session = in.Session
	of.Model = strings.TrimSpace(in.Model)
	of.Cwd, _ = filepath.Abs(in.Cwd) // without one, a follow-up runs where it is asked
	if _, err := a.CLIs.prepare(in.within(of)); err != nil {
		return of, err
	}
	return of, a.Mesh.Confirm(of)
}

// means reports whether a written name is the agent's, also if that has been forgotten since.
func (a Asker) means(written, agent string) bool {
	spelled, _ := mesh.ParseName(written)
	meant, _ := a.Mesh.ConversationOf(a.Project, written)
	return agent != "" && (spelled == agent || meant.Agent == agent)
}

func (a Asker) forkable(in Inquiry) (mesh.Conversation, error) {
	of, err := a.Mesh.ConversationOf(a.Project, in.Agent)
	if err != nil {
		return of, err
	}
	const instead = "send it a message instead"
	c := a.CLIs.lookup(of.CLI)
	switch {
	case of.CLI == "":
		return of, refusal.Errorf("%s has had no session to fork, or only in a container, over HTTP or under an earlier earshot; %s", of.Agent, instead)
	case c == nil || !c.Forks:
		return of, refusal.Errorf("%s runs on %.40s, and earshot can fork only sessions of %s; %s", of.Agent, of.CLI, a.listOf(canFork), instead)
	case !SessionID().MatchString(of.Session):
		return of, refusal.Errorf("earshot does not know the session of %s, so cannot fork it; that takes a first prompt, and the hooks of `earshot setup %s`. For now, %s",
			of.Agent, c.Name, instead)
	}
	return of, checkFolder(in, of)
}

func checkFolder(in Inquiry, of mesh.Conversation) error {
	if in.Cwd == "" && of.Cwd != "" && !cli.IsDir(of.Cwd) {
		return refusal.Errorf("the session's folder %.200q is gone, or is in a container; name another with cwd", of.Cwd)
	}
	return nil
}

func canResume(c *CLI) bool { return c.Resumes }
func canFork(c *CLI) bool   { return c.Forks }

func (a Asker) listOf(match func(*CLI) bool) string {
	return strings.Join(a.CLIs.names(match), ", ")
}

// within returns the question with what it leaves to its conversation.
func (in Inquiry) within(of mesh.Conversation) Question {
	q := in.Question
	q.CLI = of.CLI
	q.Cwd = cmp.Or(q.Cwd, of.Cwd)
	q.Model = cmp.Or(strings.TrimSpace(q.Model), of.Model)
	return q
}

func (a Asker) turnFor(in Inquiry, of mesh.Conversation) Turn {
	switch {
	case of.ID != "":
		return Turn{Prompt: in.Prompt, Session: of.Session, Keep: true}
	case of.Agent != "":
		return Turn{Prompt: forkPrompt(a.Name, of.Agent, in.Prompt), Session: of.Session, Fork: true, Keep: in.Keep}
	}
	return Turn{Prompt: in.Prompt, Keep: in.Keep}
}

// forkPrompt keeps a fork from going on with the agent's work, which may have stopped in the middle of a turn.
func forkPrompt(asker, agent, prompt string) string {
	return fmt.Sprintf(`[earshot] You are a read-only copy of the session of %s, made to answer a question from %s. The real session goes on without you.
Leave its work alone, and change nothing. Answer from what you know or can read, in your final text.

%s`, agent, asker, prompt)
}
