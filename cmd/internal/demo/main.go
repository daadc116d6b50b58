// Demo plays a scripted team. There is no model: each agent is an MCP client with
// fixed lines, speaking through a real `earshot mcp` process of its own.
// scripts/demo.sh gives it a throwaway folder and tmux server.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"earshot/cmd/internal/host"
	"earshot/mesh"
)

func main() {
	earshot := flag.String("earshot", "earshot", "the program to start")
	pace := flag.Duration("pace", time.Second, "the pause before each line")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := play(ctx, *earshot, *pace); err != nil && ctx.Err() == nil {
		log.Fatal(err)
	}
}

// An agent is one MCP client.
type agent struct {
	*mcp.ClientSession
	socket string // of its inbox, in the folder of its settings

	mu sync.Mutex
	// heard has the newest message that it has read from each of the others.
	heard map[string]mesh.Message
}

func (a *agent) lastFrom(name string) mesh.Message {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.heard[name]
}

// arguments are those of all the tools that the script calls.
type arguments struct {
	Name        string `json:"name,omitempty"`
	About       string `json:"about,omitempty"`
	To          string `json:"to,omitempty"`
	Text        string `json:"text,omitempty"`
	ReplyTo     string `json:"reply_to,omitempty"`
	ExpectReply bool   `json:"expect_reply,omitempty"`
	Quiet       bool   `json:"quiet,omitempty"`
	Failed      bool   `json:"failed,omitempty"`
	Summary     string `json:"summary,omitempty"`
	Wait        int    `json:"wait,omitempty"`
}

// connect starts a server that rings the inbox, and joins through it.
func connect(ctx context.Context, earshot, name string, inbox net.Listener) (*agent, error) {
	server := exec.Command(earshot, "mcp")
	socket := inbox.Addr().String()
	server.Env = append(os.Environ(), "CLAUDE_CODE_MESSAGING_SOCKET="+socket, "CLAUDE_CONFIG_DIR="+filepath.Dir(socket))
	server.Stderr = os.Stderr
	client := mcp.NewClient(&mcp.Implementation{Name: playedClient, Version: "1"}, nil)
	session, err := client.Connect(ctx, &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		return nil, err
	}
	a := &agent{ClientSession: session, socket: socket, heard: map[string]mesh.Message{}}
	if _, err := a.call(ctx, "join", arguments{Name: name, About: "a scripted demo client, not a model"}); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

func play(ctx context.Context, earshot string, pace time.Duration) error {
	team := map[string]*agent{}
	for _, name := range cast {
		inbox, err := openInbox(name)
		if err != nil {
			return err
		}
		defer inbox.Close()
		a, err := connect(ctx, earshot, name, inbox)
		if err != nil {
			return err
		}
		defer a.Close()
		team[name] = a
		go func() {
			if name == silentWorker {
				if err := a.staySilent(ctx, inbox); err != nil && ctx.Err() == nil {
					log.Print(err)
				}
			}
			ignoreBells(inbox)
		}()
	}

	for _, line := range script {
		time.Sleep(pace)
		if err := team[line.from].say(ctx, line); err != nil {
			return err
		}
	}
	fmt.Println("The script has ended.")

	var listeners sync.WaitGroup
	for _, a := range team {
		listeners.Go(func() {
			// A wait would show as listening, whatever the script has left it doing.
			for a.listen(ctx, 0) == nil {
				time.Sleep(time.Second)
			}
		})
	}
	listeners.Wait()
	return nil
}

// say reads the agent's mail, as a woken agent would, and then speaks its line.
func (a *agent) say(ctx context.Context, l line) error {
	if err := a.listen(ctx, 0); err != nil {
		return err
	}
	if l.hook != "" {
		return a.report(ctx, host.Event{Name: l.hook})
	}
	if l.command != "" {
		go func() {
			if err := a.askLeave(ctx, l); err != nil && ctx.Err() == nil {
				log.Print(err)
			}
		}()
		return nil
	}
	for l.afterNotice && a.lastFrom(l.to).Notice == "" {
		if err := a.listen(ctx, 60); err != nil {
			return err
		}
	}
	if l.to == mesh.Changes {
		_, err := a.call(ctx, "emit_change_ping", arguments{Summary: l.text})
		return err
	}
	_, err := a.call(ctx, "send", arguments{To: l.to, Text: l.text, ReplyTo: a.lastFrom(l.to).ID, ExpectReply: l.request})
	return err
}

// listen fetches mail, and owns up to being a script if the person has written.
func (a *agent) listen(ctx context.Context, wait int) error {
	mail, err := a.call(ctx, "messages", arguments{Wait: wait})
	if err != nil {
		return err
	}
	const answer = "Heard you. I am only a script: `earshot setup` connects real agents."
	for _, m := range mail {
		if m.From != mesh.Human {
			continue
		}
		if _, err := a.call(ctx, "send", arguments{To: m.From, ReplyTo: m.ID, Text: answer, Quiet: true}); err != nil {
			return err
		}
	}
	return nil
}

// call uses a tool, and returns the mail that came with its result.
func (a *agent) call(ctx context.Context, tool string, args arguments) ([]mesh.Message, error) {
	result, err := a.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return nil, err
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		return nil, fmt.Errorf("%s: %s", tool, text)
	}
	var answer struct{ Messages []mesh.Message }
	err = json.Unmarshal([]byte(text), &answer)
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, m := range answer.Messages {
		a.heard[m.From] = m
	}
	return answer.Messages, err
}
