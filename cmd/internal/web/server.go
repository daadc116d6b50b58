// Package web is earshot's HTTP server: the guards, the live page and its API,
// and the routes to the MCP transports.
//
// It is one more client of the folder. The page holds its own place in the logs, so it
// carries on across a restart, and a browser that stalls costs only its own connection.
//
// The page is in page/, as modules that the browser runs as they are. Only
// page/libraries.js is built, from the folder libraries/.
package web

import (
	"context"
	"embed"
	"io/fs"
	"log"
	"net"
	"net/http"
	"time"

	"earshot/cmd/internal/mcphttp"
	"earshot/cmd/internal/tools"
)

const (
	maxHeader = 64 << 10
	// peerTimeout is how long a peer may take to send a request, or to accept any part of a response.
	peerTimeout = 30 * time.Second
	// shutdownGrace is how long a server that is ending waits for results on their way out.
	shutdownGrace = 2 * time.Second
)

//go:embed page signin
var embedded embed.FS

// Serve serves until ctx ends.
func Serve(ctx context.Context, listener *net.TCPListener, config tools.Config, guard Guard) error {
	transports := mcphttp.New(ctx, config)
	defer transports.Close()
	api := &api{mesh: config.Mesh, panes: config.Panes, monitors: &monitorPool{mesh: config.Mesh}}
	var limit connectionLimit
	server := &http.Server{
		Handler:        limit.enforce(guard.requireOwnOrigin(routes(config, api, transports, guard))),
		ConnContext:    limit.opened,
		ConnState:      limit.changed,
		ReadTimeout:    peerTimeout,
		IdleTimeout:    4 * peerTimeout,
		MaxHeaderBytes: maxHeader,
		ErrorLog:       log.New(config.Log, "", 0),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(deadlineListener{TCPListener: listener}) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), shutdownGrace)
	defer cancel()
	_ = server.Shutdown(grace) // Close ends what did not finish in time
	return server.Close()
}

func routes(config tools.Config, api *api, transports *mcphttp.Handlers, guard Guard) http.Handler {
	guarded := http.NewServeMux()
	for _, slash := range []string{"", "/{$}"} {
		guarded.HandleFunc("/mcp"+slash, transports.ServeMCP)
		guarded.HandleFunc("GET /sse"+slash, transports.ServeSSE)
	}
	rest := guard.requireToken(guarded)

	calls := http.NewServeMux()
	calls.Handle("POST /api/feed", endpoint(api.feed))
	calls.Handle("POST /api/messages", endpoint(api.messages))
	calls.Handle("POST /api/pings", endpoint(api.pings))
	calls.Handle("POST /api/message", endpoint(api.message))
	calls.Handle("POST /api/unread", endpoint(api.unread))
	calls.Handle("POST /api/requests", endpoint(api.requests))
	calls.Handle("POST /api/gone", endpoint(api.gone))
	calls.Handle("POST /api/newer", endpoint(api.newer))
	calls.Handle("POST /api/projects", endpoint(api.listProjects))
	calls.Handle("POST /api/jobs", endpoint(api.jobs))
	calls.Handle("POST /api/withdraw", endpoint(api.withdraw))
	calls.Handle("POST /api/dismiss", endpoint(api.dismiss))
	calls.Handle("POST /api/ack", endpoint(api.ack))
	calls.Handle("POST /api/send", endpoint(api.send))
	calls.Handle("POST /api/ping", endpoint(api.ping))
	calls.Handle("POST /api/pause", endpoint(api.pause))
	calls.Handle("POST /api/enter", guard.requirePairing(http.HandlerFunc(guard.enter)))
	calls.Handle("POST /api/dialogs", guard.requirePairing(endpoint(api.dialogs)))
	calls.Handle("POST /api/answer", guard.requirePairing(endpoint(api.answer)))
	calls.Handle("POST /api/interrupt", guard.requirePairing(endpoint(api.interrupt)))

	page, _ := fs.Sub(embedded, "page")
	files := guard.requireTokenOrCookie(http.FileServerFS(page))
	all := http.NewServeMux()
	all.Handle("GET /{$}", files)
	names, _ := fs.Glob(page, "*")
	for _, name := range names {
		all.Handle("GET /"+name, files)
	}
	// The ways in cannot need the token.
	for _, name := range []string{"signin.css", "signin.js", "pair.js", "enter.js"} {
		all.Handle("GET /signin/"+name, http.FileServerFS(embedded))
	}
	all.HandleFunc("GET /pair", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, embedded, "signin/pair.html") })
	all.HandleFunc("POST /api/pair", guard.pair)
	all.Handle("/api/", guard.requireTokenOrPairing(calls))
	all.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) { health(w, config) })
	all.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && r.URL.Path == "/sse" && r.URL.Query().Has("sessionid") {
			transports.PostSSE(w, r)
		} else {
			rest.ServeHTTP(w, r)
		}
	})
	return all
}

type healthResponse struct {
	Status  string `json:"status"`
	Version string `json:"version"`
}

// health needs no token, so it names no agent and no path.
func health(w http.ResponseWriter, config tools.Config) {
	if err := config.Mesh.Writable(); err != nil {
		writeJSON(w, http.StatusServiceUnavailable, healthResponse{Status: "the folder is not writable: run `earshot check`", Version: config.Version})
		return
	}
	writeJSON(w, http.StatusOK, healthResponse{Status: "ok", Version: config.Version})
}
