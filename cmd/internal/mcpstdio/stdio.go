// Package mcpstdio serves the tools to one client over a pair of streams, one
// JSON-RPC message a line.
//
// [Serve] is the whole of `earshot mcp`. [Connection] is its framing, which the
// legacy SSE transport uses too.
package mcpstdio

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"earshot/cmd/internal/host"
	"earshot/cmd/internal/tools"
	"earshot/mesh"
)

// Options describe the client that started this process.
type Options struct {
	In  io.Reader
	Out io.Writer
	// Name, if set, is joined at the start.
	Name  string
	About string
	// AutoName is the setting EARSHOT_AUTO_NAME.
	AutoName bool
	// Channel rings the bell as a channel notification.
	Channel bool
	// Bell is the user's program that rings it instead.
	Bell string
}

// Serve serves the client until its input ends, it has died, or ctx ends.
func Serve(ctx context.Context, server *tools.Server, options Options) error {
	parent := newParentWatch(options.In)
	conn := NewConnection(parent, options.Out)
	conn.clientMayBeGone = parent.clientMayBeGone

	// A bell asks for the messages tool, which only the sets with names have.
	bell := host.Client{Parent: server.Set.Joins()}
	var capabilities mcp.ServerCapabilities
	if options.Channel && server.Set.Joins() {
		bell.Channel = conn.notify
		capabilities.Experimental = map[string]any{"claude/channel": struct{}{}}
	}
	var client *tools.Client
	if options.Bell != "" {
		bell.Program = &host.BellProgram{Path: options.Bell, Agent: func() string { return client.Name() }}
		if err := bell.Program.Check(); err != nil {
			server.Log.Error().Err(err).Msg("there is no bell; messages are not affected")
		}
	}
	cwd, _ := os.Getwd() // without one, the agent has no project
	client = server.NewClient(tools.ClientOptions{
		Wanted:     mesh.Request{Name: options.Name, About: options.About},
		Identity:   mesh.Identity{Cwd: cwd, Project: mesh.FindProject(cwd)},
		AutoName:   options.AutoName && server.Set.Joins(),
		Bell:       bell,
		AwaitMarks: conn.awaitMarks,
		Block:      conn.block,
	})
	defer client.Close()

	err := client.JoinAsWanted()
	if errors.Is(err, mesh.ErrRefused) {
		return err
	}
	if err != nil {
		// The agent can tell its user what health says, but not why a server is missing.
		server.Log.Error().Err(err).Msg("cannot join yet")
	}

	// Channels do not work under the stateless protocol.
	needsSession := func(cli host.Behavior) bool { return options.Channel || cli.InitializeOverStdio }
	protocol := server.MCP(capabilities, conn.Begin(client))
	protocol.AddReceivingMiddleware(client.Handshake(needsSession), client.Hooks)
	session, err := protocol.Connect(context.WithoutCancel(ctx), conn, nil)
	if err != nil {
		return err
	}
	go func() {
		_ = session.Wait() // however it ends, the client is gone
		conn.Close()
	}()
	select {
	case <-conn.Closed().Done():
	case <-ctx.Done():
	case <-parent.clientDied(conn.Closed(), conn.ping):
		server.Log.Info().Msg("the program that started this server is gone, and nobody answers on its input")
	}
	conn.stopWriting()
	conn.Close()
	server.AwaitAsks()
	return nil
}
