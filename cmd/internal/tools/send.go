package tools

import (
	"slices"

	"earshot/cmd/internal/report"
	"earshot/mesh"
)

// receiptRoom leaves a third of a send's result for what goes with it, such as answers.
const receiptRoom = maxResult * 2 / 3

var sendTool = tool{
	name:        "send",
	description: `Message other agents. "Ask codex…" means send to codex; choose peers by their about. Mail to an absent agent waits.`,
	traits:      alwaysLoaded,
	handler:     handle(send),
}

type sendInput struct {
	To      address `json:"to" help:"Name, comma list, group:NAME or *"`
	Text    string  `json:"text"`
	ReplyTo string  `json:"reply_to,omitempty" help:"Id you are answering"`
	Wait    float64 `json:"wait,omitempty" help:"Seconds to await answers, max 240"`
	Quiet   bool    `json:"quiet,omitempty" help:"Wake nobody"`
	Create  bool    `json:"create,omitempty" help:"The new name is no typo"`
}

func send(c *call, in sendInput) (report.Sent, error) {
	receipt, err := c.send(in)
	return fitReceipt(receipt, receiptRoom), err
}

func (c *call) send(in sendInput) (mesh.Receipt, error) {
	if err := c.client.ensureJoined(); err != nil {
		return mesh.Receipt{}, err
	}
	draft := mesh.Draft{To: string(in.To), Text: in.Text, ReplyTo: in.ReplyTo, Quiet: in.Quiet, Create: in.Create}
	receipt, err := c.Panes.Send(c.session, draft)
	if err != nil {
		return mesh.Receipt{}, err
	}
	if in.Wait > 0 {
		c.askForMail(mailFollows, mesh.Want{Wait: c.waitOf(in.Wait), AnswersTo: &receipt})
	}
	return receipt, nil
}

// fitReceipt shortens a long list of recipients, and keeps the failures in it.
func fitReceipt(receipt mesh.Receipt, room int) report.Sent {
	sent := report.Sent{Receipt: receipt}
	if _, omitted := fitting(receipt.Recipients, room); omitted == 0 {
		return sent
	}
	var failed, stored []mesh.Recipient
	for _, recipient := range receipt.Recipients {
		if recipient.Status == mesh.Failed {
			failed = append(failed, recipient)
		} else {
			stored = append(stored, recipient)
		}
	}
	sent.Recipients, sent.Omitted = fitting(slices.Concat(failed, stored), room)
	return sent
}
