// Demo plays a scripted team. There is no model: each agent is an MCP client with
// fixed lines, speaking through a real `earshot mcp` process of its own.
// scripts/demo.sh gives it a throwaway folder and tmux server.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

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

// An agent is one MCP client, and the newest message it has read from each of the others.
type agent struct {
	*mcp.ClientSession
	heard map[string]string
}

// arguments are those of all the tools that the script calls.
type arguments struct {
	Name    string `json:"name,omitempty"`
	About   string `json:"about,omitempty"`
	To      string `json:"to,omitempty"`
	Text    string `json:"text,omitempty"`
	ReplyTo string `json:"reply_to,omitempty"`
	Summary string `json:"summary,omitempty"`
	Wait    int    `json:"wait,omitempty"`
}

func play(ctx context.Context, earshot string, pace time.Duration) error {
	team := map[string]agent{}
	client := mcp.NewClient(&mcp.Implementation{Name: "scripted-demo", Version: "1"}, nil)
	for _, name := range cast {
		server := exec.Command(earshot, "mcp")
		server.Stderr = os.Stderr
		session, err := client.Connect(ctx, &mcp.CommandTransport{Command: server}, nil)
		if err != nil {
			return err
		}
		defer session.Close()
		team[name] = agent{ClientSession: session, heard: map[string]string{}}
		if _, err := team[name].call(ctx, "join", arguments{Name: name, About: "a scripted demo client, not a model"}); err != nil {
			return err
		}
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
			for a.listen(ctx, 60) == nil {
			}
		})
	}
	listeners.Wait()
	return nil
}

// say reads the agent's mail, as a woken agent would, and then speaks its line.
func (a agent) say(ctx context.Context, l line) error {
	if err := a.listen(ctx, 0); err != nil {
		return err
	}
	if l.to == mesh.Changes {
		_, err := a.call(ctx, "emit_change_ping", arguments{Summary: l.text})
		return err
	}
	_, err := a.call(ctx, "send", arguments{To: l.to, Text: l.text, ReplyTo: a.heard[l.to]})
	return err
}

// listen fetches mail, and owns up to being a script if the person has written.
func (a agent) listen(ctx context.Context, wait int) error {
	mail, err := a.call(ctx, "messages", arguments{Wait: wait})
	if err != nil {
		return err
	}
	const answer = "Heard you. I am only a script: `earshot setup` connects real agents."
	for _, m := range mail {
		if m.From != mesh.Human {
			continue
		}
		if _, err := a.call(ctx, "send", arguments{To: m.From, ReplyTo: m.ID, Text: answer}); err != nil {
			return err
		}
	}
	return nil
}

// call uses a tool, and returns the mail that came with its result.
func (a agent) call(ctx context.Context, tool string, args arguments) ([]mesh.Message, error) {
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
	for _, m := range answer.Messages {
		a.heard[m.From] = m.ID
	}
	return answer.Messages, err
}
