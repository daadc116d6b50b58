package web

import (
	"context"

	"earshot/mesh"
)

// An attempt is what a message and a ping share.
type attempt struct {
	mesh.Try
	Text string `json:"text"`
	// Create says that the person has confirmed the strangers.
	Create bool `json:"create"`
}

// An outcome has a receipt, or else the names or the project that the person should confirm first.
type outcome struct {
	mesh.Receipt
	Strangers []mesh.Stranger `json:"strangers,omitempty"`
}

type sendRequest struct {
	attempt
	To          string `json:"to"`
	ReplyTo     string `json:"reply_to"`
	Quiet       bool   `json:"quiet"`
	ExpectReply bool   `json:"expect_reply"`
}

func (a *api) send(_ context.Context, in sendRequest) (outcome, error) {
	a.sending.Lock()
	defer a.sending.Unlock()
	// An address that is refused is left to the send, which first looks whether an earlier try got through.
	strangers, err := a.mesh.StrangersIn(in.To)
	if err == nil && len(strangers) > 0 && !in.Create {
		return outcome{Strangers: strangers}, nil
	}
	draft := mesh.Draft{To: in.To, Text: in.Text, ReplyTo: in.ReplyTo, Quiet: in.Quiet, Create: in.Create, ExpectReply: in.ExpectReply, Try: in.Try}
	receipt, err := a.panes.Send(a.mesh.Person(), draft)
	return outcome{Receipt: receipt}, err
}

type pingRequest struct {
	attempt
	Tag     string `json:"tag"`
	Project string `json:"project"`
}

func (a *api) ping(_ context.Context, in pingRequest) (outcome, error) {
	a.sending.Lock()
	defer a.sending.Unlock()
	project := mesh.ParseProject(in.Project)
	strangers, err := a.mesh.StrangeProject(project)
	if err != nil || len(strangers) > 0 && !in.Create {
		return outcome{Strangers: strangers}, err
	}
	ping, err := a.mesh.PingOnce(in.Try, mesh.Human, project, in.Tag, in.Text)
	if err != nil {
		return outcome{}, err
	}
	a.panes.Show(mesh.Changes)
	return outcome{Receipt: mesh.Receipt{ID: ping.ID}}, nil
}
