package web

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"

	"earshot/cmd/internal/mcphttp"
	"earshot/cmd/internal/pane"
	"earshot/logs"
	"earshot/mesh"
	"earshot/mesh/view"
)

// api answers the page. Nothing in it fetches, so looking consumes no mail.
type api struct {
	mesh     *mesh.Mesh
	panes    *pane.Manager
	monitors *monitorPool
	projects view.ProjectList
	// sending keeps two tries of one message apart.
	sending sync.Mutex
}

func writeJSON(w http.ResponseWriter, code int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = w.Write(logs.Encode(value))
}

// endpoint makes a handler that takes and returns JSON. An error is plain text for the person.
func endpoint[In, Out any](answer func(context.Context, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, ok := mcphttp.ReadBody(w, r)
		if !ok || !stillAdmitted(r) {
			return
		}
		var in In
		if err := json.Unmarshal(body, &in); err != nil {
			http.Error(w, "the body is not the JSON object that the page sends: reload the page", http.StatusBadRequest)
			return
		}
		out, err := answer(r.Context(), in)
		switch {
		case !stillAdmitted(r):
		case errors.Is(err, mesh.ErrRefused):
			http.Error(w, err.Error(), http.StatusBadRequest)
		case err != nil:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		default:
			writeJSON(w, http.StatusOK, out)
		}
	}
}

type ackRequest struct {
	IDs []string `json:"ids"`
}

// ack marks the person's mail as read.
func (a *api) ack(_ context.Context, in ackRequest) (ackRequest, error) {
	_, err := a.mesh.Person().Ack(in.IDs)
	return in, err
}

func (a *api) listProjects(context.Context, struct{}) ([]string, error) {
	return a.projects.Names(a.mesh.View())
}

type pauseRequest struct {
	// Name is empty for everyone's.
	Name   string `json:"name"`
	Paused bool   `json:"paused"`
}

func (a *api) pause(_ context.Context, in pauseRequest) (pauseRequest, error) {
	switch {
	case in.Paused:
		return in, a.mesh.Pause(in.Name)
	case in.Name == "":
		return in, a.mesh.LiftGeneralPause()
	}
	return in, a.mesh.Resume(in.Name)
}
