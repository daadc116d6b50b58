// Package mcphttp serves the tools over Streamable HTTP, with and without
// sessions, and over legacy SSE.
//
// It trusts every request: the caller puts guards in front.
package mcphttp

import (
	"context"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"earshot/cmd/internal/tools"
	"earshot/mesh"
)

// Handlers are the HTTP transports of one folder.
type Handlers struct {
	server *tools.Server
	// running ends all waits and streams when it ends.
	running context.Context
	// The SDK serves 2026-07-28 only from a stateless handler, where older clients would lose their sessions.
	stateful  http.Handler
	stateless http.Handler

	leases  leaseTable
	posts   sync.Map // a *post for each ticket
	streams sync.Map // for each SSE session's id, the *io.PipeWriter of its input
}

// New returns handlers for the tools that start no program on this machine.
// Once ctx has ended and the handlers have returned, call Close.
func New(ctx context.Context, config tools.Config) *Handlers {
	config.Set = config.Set.WithoutPrograms()
	h := &Handlers{server: tools.NewServer(config), running: ctx}
	h.leases.byKey = map[string]*lease{}

	protocol := h.server.MCP(mcp.ServerCapabilities{}, exchangeOf)
	protocol.AddReceivingMiddleware(h.routeToClient)
	sdkHandler := func(options mcp.StreamableHTTPOptions) http.Handler {
		options.DisableLocalhostProtection = true // the caller's guards know which hosts are allowed
		options.MaxRequestBodyBytes = tools.MaxRequest
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return protocol }, &options)
	}
	h.stateful = sdkHandler(mcp.StreamableHTTPOptions{})
	h.stateless = sdkHandler(mcp.StreamableHTTPOptions{Stateless: true})
	return h
}

// Close gives up every client's name.
func (h *Handlers) Close() {
	for _, l := range h.leases.all() {
		l.end()
	}
}

// clientOf describes the client at a URL, or answers with the refusal. It takes nothing
// from this process: neither its directory nor its environment is the client's.
func clientOf(w http.ResponseWriter, r *http.Request) (client tools.ClientOptions, ok bool) {
	query := r.URL.Query()
	client.Identity.Project = mesh.ParseProject(query.Get("project"))
	if query.Get("name") == "" {
		return client, true
	}
	name, err := mesh.ParseAgent(query.Get("name"))
	if err != nil {
		http.Error(w, "?name= in the URL: "+err.Error(), http.StatusBadRequest)
	}
	client.Wanted.Name = name
	return client, err == nil
}

// whileOpen returns a context that ends with the request or with the server.
func (h *Handlers) whileOpen(r *http.Request) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(r.Context())
	unlink := context.AfterFunc(h.running, cancel)
	return ctx, func() {
		unlink()
		cancel()
	}
}
