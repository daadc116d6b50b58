package web

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"earshot/cmd/internal/mcphttp"
	"earshot/cmd/internal/pane"
	"earshot/cmd/internal/report"
	"earshot/logs"
	"earshot/mesh"
)

// api answers the page. Nothing in it fetches, so looking consumes no mail.
type api struct {
	mesh     *mesh.Mesh
	panes    *pane.Manager
	monitors *monitorPool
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
		if !ok {
			return
		}
		var in In
		if err := json.Unmarshal(body, &in); err != nil {
			http.Error(w, "the body is not the JSON object that the page sends: reload the page", http.StatusBadRequest)
			return
		}
		out, err := answer(r.Context(), in)
		switch {
		case errors.Is(err, mesh.ErrRefused):
			http.Error(w, err.Error(), http.StatusBadRequest)
		case err != nil:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		default:
			writeJSON(w, http.StatusOK, out)
		}
	}
}

type sendRequest struct {
	To          string `json:"to"`
	Text        string `json:"text"`
	ReplyTo     string `json:"reply_to"`
	Quiet       bool   `json:"quiet"`
	Create      bool   `json:"create"`
	ExpectReply bool   `json:"expect_reply"`
}

func (a *api) send(_ context.Context, in sendRequest) (mesh.Receipt, error) {
	draft := mesh.Draft{To: in.To, Text: in.Text, ReplyTo: in.ReplyTo, Quiet: in.Quiet, Create: in.Create, ExpectReply: in.ExpectReply}
	return a.panes.Send(a.mesh.Person(), draft)
}

// A destination is where a message or a ping is about to go.
type destination struct {
	To      string `json:"to"`
	Project string `json:"project"`
}

// strangers lists what the person should confirm first: the names, or the project, that no agent has had.
func (a *api) strangers(_ context.Context, in destination) ([]mesh.Stranger, error) {
	if in.To != "" {
		return a.mesh.StrangersIn(in.To)
	}
	return a.mesh.StrangeProject(mesh.ParseProject(in.Project))
}

type ackRequest struct {
	IDs []string `json:"ids"`
}

// ack marks the person's mail as read, or withdraws the person's requests.
func (a *api) ack(_ context.Context, in ackRequest) (ackRequest, error) {
	_, err := a.mesh.Person().Ack(in.IDs)
	return in, err
}

type pingRequest struct {
	Summary string `json:"summary"`
	Tag     string `json:"tag"`
	Project string `json:"project"`
}

func (a *api) ping(_ context.Context, in pingRequest) (report.Pinged, error) {
	ping, err := a.mesh.Ping(mesh.Human, mesh.ParseProject(in.Project), in.Tag, in.Summary)
	if err != nil {
		return report.Pinged{}, err
	}
	a.panes.Show(mesh.Changes)
	return report.Pinged{ID: ping.ID}, nil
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
