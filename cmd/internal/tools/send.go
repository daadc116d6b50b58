package tools

import (
	"time"

	"earshot/cmd/internal/alert"
	"earshot/cmd/internal/report"
	"earshot/mesh"
)

const (
	// receiptRoom leaves over a third of a send's result for what goes with it, such as answers.
	receiptRoom = maxResult * 5 / 8
	// closedRoom is the part of it for the requests that the message closed.
	closedRoom = 1000
)

var sendTool = tool{
	name: "send",
	description: `Message other agents. "Ask codex…" means send to codex; choose peers by their about. Mail to an absent agent waits. ` +
		`For a job or question set expect_reply, then end your turn: the answer or a notice will wake you. ` +
		`Asked with expect_reply? The asker can't see your final text: answer here with reply_to, even to decline. That closes it, so send progress as quiet.`,
	traits:  alwaysLoaded,
	handler: handle(send),
}

type sendInput struct {
	To          address `json:"to,omitempty" help:"Name, comma list, group:NAME, group:here (your project) or *"`
	Text        string  `json:"text"`
	ReplyTo     string  `json:"reply_to,omitempty" help:"Id you answer; to is then optional"`
	ExpectReply bool    `json:"expect_reply,omitempty" help:"Open till answered. Asking back closes none"`
	Due         float64 `json:"due,omitempty" help:"Seconds till overdue"`
	Failed      bool    `json:"failed,omitempty" help:"The job failed"`
	Wait        float64 `json:"wait,omitempty" help:"Seconds to await answers, max 240"`
	Quiet       bool    `json:"quiet,omitempty" help:"Wake nobody; closes no request"`
	Create      bool    `json:"create,omitempty" help:"New name is no typo"`
}

func send(c *call, in sendInput) (report.Sent, error) {
	receipt, err := c.send(in)
	return fitReceipt(receipt, receiptRoom), err
}

func (c *call) send(in sendInput) (mesh.Receipt, error) {
	if err := c.client.ensureJoined(); err != nil {
		return mesh.Receipt{}, err
	}
	draft := mesh.Draft{To: string(in.To), Text: in.Text, ReplyTo: in.ReplyTo, ExpectReply: in.ExpectReply, Failed: in.Failed, Quiet: in.Quiet, Create: in.Create}
	const tooFar = 1e9 // which the mesh refuses, and a Duration can hold
	draft.Due = time.Duration(min(in.Due, tooFar) * float64(time.Second))
	receipt, err := c.Panes.Send(c.session, draft)
	if err != nil {
		return mesh.Receipt{}, err
	}
	alert.Explain(c.Mesh, draft, receipt)
	if in.Wait > 0 {
		c.askForMail(mailFollows, mesh.Want{Wait: c.waitOf(in.Wait), AnswersTo: &receipt})
	}
	return receipt, nil
}

// fitReceipt shortens a long list of recipients, and keeps the failures in it.
func fitReceipt(receipt mesh.Receipt, room int) report.Sent {
	sent := report.SentOf(receipt)
	sent.Closed, sent.ClosedOmitted = fitting(receipt.Closed, closedRoom)
	room -= len(encode(sent.Closed))
	if _, omitted := fitting(receipt.Recipients, room); omitted == 0 {
		return sent
	}
	hasFailed := func(recipient mesh.Recipient) bool { return recipient.Status == mesh.Failed }
	sent.Recipients, sent.Omitted = fitting(report.MoveToFront(receipt.Recipients, hasFailed), room)
	return sent
}
