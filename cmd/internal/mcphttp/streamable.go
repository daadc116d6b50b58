package mcphttp

import (
	"context"
	"encoding/json"
	"net/http"
)

const (
	firstStatelessVersion = "2026-07-28"
	sessionHeader         = "Mcp-Session-Id"
)

// ServeMCP serves Streamable HTTP.
func (h *Handlers) ServeMCP(w http.ResponseWriter, r *http.Request) {
	isStateless := r.Header.Get("Mcp-Protocol-Version") >= firstStatelessVersion
	id := r.Header.Get(sessionHeader)
	switch {
	case id != "" && !isStateless:
		h.serveSession(w, r, id)
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "without a session only POST works here: give this URL to an MCP client, or /sse to one that speaks only SSE", http.StatusMethodNotAllowed)
	case isStateless:
		h.serveStateless(w, r)
	default:
		h.openSession(w, r)
	}
}

// serveStateless serves one request. Those with the same name in their URL are one agent.
func (h *Handlers) serveStateless(w http.ResponseWriter, r *http.Request) {
	client, ok := clientOf(w, r)
	if !ok {
		return
	}
	client.Stateless = true
	l := newLease(h.server, client)
	if client.Wanted.Name != "" {
		l = h.leases.add(statelessKey(client.Wanted.Name), l)
		l.client.SetProject(client.Identity.Project)
	}
	l.enter()
	defer l.leave()
	if message, ok := readMessage(w, r); ok {
		h.servePost(w, r, message, l)
	}
}

// openSession serves the first request of a client of the older protocol.
func (h *Handlers) openSession(w http.ResponseWriter, r *http.Request) {
	client, ok := clientOf(w, r)
	if !ok {
		return
	}
	message, ok := readMessage(w, r)
	if !ok {
		return
	}
	if !isHandshake(message) {
		http.Error(w, "the request has no "+sessionHeader+" header: post initialize first, and send its header with every later request", http.StatusBadRequest)
		return
	}
	l := newLease(h.server, client)
	l.enter()
	defer l.leave()
	h.servePost(w, r, message, l)
	if h.leases.find(w.Header().Get(sessionHeader)) == nil {
		l.end() // no session came of it
	}
}

// isHandshake reports whether a message can come before a session.
func isHandshake(message []byte) bool {
	var request struct {
		Method string `json:"method"`
	}
	_ = json.Unmarshal(message, &request) // a method of another type stays empty
	return request.Method == "initialize" || request.Method == "server/discover"
}

func (h *Handlers) serveSession(w http.ResponseWriter, r *http.Request, id string) {
	l := h.leases.find(id)
	if l == nil || l.stateless {
		http.Error(w, "this session is over, or the server was restarted: initialize again", http.StatusNotFound)
		return
	}
	l.enter()
	defer l.leave()
	switch r.Method {
	case http.MethodPost:
		if message, ok := readMessage(w, r); ok {
			h.servePost(w, r, message, l)
		}
	case http.MethodGet:
		h.holdStream(w, r, l)
	case http.MethodDelete:
		h.leases.remove(id)
		l.end()
		w.WriteHeader(http.StatusNoContent)
	default:
		h.stateful.ServeHTTP(w, r) // which refuses it
	}
}

// holdStream serves a session's GET. The server has nothing to say unasked, but an open stream shows that the client lives.
func (h *Handlers) holdStream(w http.ResponseWriter, r *http.Request, l *lease) {
	open, done := h.whileOpen(r)
	defer done()
	unlink := context.AfterFunc(l.alive, done)
	defer unlink()
	l.takeName()
	newEventStream(w, r).holdOpen(open)
	l.noteHangUp()
}
