// Package tools offers the mesh to agents as MCP tools.
//
// A tool is an input struct and a function, listed in a [Set]. Around each call
// the [Server] caps the result's size and lets unread mail ride on it. The rules
// themselves live in mesh.
//
// A transport makes a [Client] for each agent that connects, and an [Exchange]
// for each call. Through the exchange it says whether the result was written,
// and only then is the mail in it marked as read.
package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rs/zerolog"

	"earshot/cmd/internal/pane"
	"earshot/internal/stack"
	"earshot/mesh"
)

// Config is what a Server works with.
type Config struct {
	Mesh    *mesh.Mesh
	Panes   *pane.Manager
	Log     zerolog.Logger
	Version string
	Set     Set
	// Env has settings, as KEY=VALUE, that count for one-shot runs as if this process had them.
	Env []string
}

// A Server is one set of tools over one mesh.
type Server struct {
	Config

	idle *time.Timer
	// asking is read-locked by each one-shot run in progress.
	asking sync.RWMutex
}

// NewServer returns a server for a transport to serve.
func NewServer(config Config) *Server {
	return &Server{Config: config, idle: time.AfterFunc(freeMemoryAfter, freeMemory)}
}

// A BeginFunc finds the exchange of a call, and returns once the call may run.
type BeginFunc func(context.Context, *mcp.CallToolRequest) (*Exchange, error)

// MCP returns an SDK server that lists and runs the tools.
func (s *Server) MCP(capabilities mcp.ServerCapabilities, begin BeginFunc) *mcp.Server {
	capabilities.Tools = &mcp.ToolCapabilities{}
	options := &mcp.ServerOptions{Instructions: s.Set.instructions, Capabilities: &capabilities}
	server := mcp.NewServer(&mcp.Implementation{Name: "earshot", Version: s.Version}, options)
	server.AddReceivingMiddleware(s.Set.withhold)
	for _, t := range s.Set.tools {
		server.AddTool(t.listing(), s.handler(t, begin))
	}
	return server
}

func (s *Server) handler(t tool, begin BeginFunc) mcp.ToolHandler {
	return func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		stack.Grow()
		defer s.noteWork()
		exchange, err := begin(ctx, request)
		if err != nil {
			return s.Failure(t.name, err), nil
		}
		result, err := s.run(ctx, t, request, exchange)
		if err != nil {
			return s.Failure(t.name, err), nil
		}
		// Some CLIs show their model only the text, and others only the structure.
		return &mcp.CallToolResult{
			Content:           []mcp.Content{&mcp.TextContent{Text: string(result)}},
			StructuredContent: json.RawMessage(result),
		}, nil
	}
}

func (s *Server) run(ctx context.Context, t tool, request *mcp.CallToolRequest, exchange *Exchange) (result []byte, err error) {
	defer func() {
		fault := recover()
		if fault == nil {
			return
		}
		s.Log.Error().Bytes("stack", debug.Stack()).Msgf("%s panicked: %v", t.name, fault)
		exchange.Settle(false) // the error goes out in place of any mail that was fetched
		err = fmt.Errorf("earshot failed inside %s (%v): no mail was lost, so try again, and please report it", t.name, fault)
	}()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	client := exchange.Client
	client.learn(request.ClientInfo(), request.Params.Meta)
	if err := client.admitCall(); err != nil {
		return nil, err
	}
	if t.isWithheld(client.clientName()) {
		return nil, errWithheld(t)
	}
	if err := client.session.Check(); err != nil && !IsJoin(t.name) {
		return nil, err
	}
	if !IsJoin(t.name) { // a name that is given up at the first call leaves no trace
		client.noteCall()
	}
	c := &call{Server: s, ctx: ctx, request: request, exchange: exchange, client: client, session: client.session, project: client.currentIdentity().Project}
	value, err := t.run(c, request.Params.Arguments)
	if err != nil {
		return nil, err
	}
	return c.withMail(client.withName(encode(value)))
}

// Failure returns the result of a call that failed, and logs a cause that is not the caller's.
func (s *Server) Failure(tool string, err error) *mcp.CallToolResult {
	if !errors.Is(err, mesh.ErrRefused) && !errors.Is(err, context.Canceled) {
		s.Log.Warn().Err(err).Str("tool", tool).Msg("a call failed")
	}
	text := prefix(err.Error(), maxResult)
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: true}
}

// freeMemoryAfter is how long after the last call a burst's memory goes back to
// the system. Go by itself would take minutes.
const freeMemoryAfter = 10 * time.Second

func (s *Server) noteWork() { s.idle.Reset(freeMemoryAfter) }

func freeMemory() {
	runtime.GC() // pooled buffers outlive one collection
	debug.FreeOSMemory()
}
