package tools

import (
	"fmt"
	"strings"
	"time"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/refusal"
	"earshot/cmd/internal/report"
	"earshot/internal/typo"
	"earshot/mesh"
)

type hardlineSendInput struct {
	From    string  `json:"from_agent"`
	To      address `json:"to_agent"`
	Message string  `json:"message"`
	Deliver bool    `json:"deliver,omitempty"`
}

type hardlineSendResult struct {
	OK        bool              `json:"ok"`
	MessageID string            `json:"message_id"`
	CreatedAt time.Time         `json:"created_at"`
	Delivery  *hardlineDelivery `json:"delivery,omitempty"`
	Warning   string            `json:"warning,omitempty"`
	report.Sent
}

// A hardlineDelivery says whether every recipient will get the message without having to look for it.
type hardlineDelivery struct {
	OK bool `json:"ok"`
	// Reply stands where the original has the run's own answer, which here comes as mail.
	Reply string `json:"reply,omitempty"`
	Error string `json:"error,omitempty"`
}

func hardlineSend(c *call, in hardlineSendInput) (hardlineSendResult, error) {
	if in.Deliver && c.Set.refusesPrograms {
		return hardlineSendResult{}, refusal.Errorf("deliver starts a program, which is not offered over HTTP: send without it")
	}
	sender, receipt, err := c.sendAs(in.From, mesh.Draft{To: string(in.To), Text: in.Message})
	if err != nil {
		return hardlineSendResult{}, err
	}
	result := hardlineSendResult{
		OK:        true,
		MessageID: receipt.ID,
		CreatedAt: c.timeOf(receipt.ID),
		Warning:   typoWarning(append(receipt.Stored(), sender)),
		Sent:      fitReceipt(receipt, receiptRoom),
	}
	if in.Deliver {
		message := mesh.Message{ID: receipt.ID, From: sender, Text: in.Message}
		deliveries := clis.Asks.DeliverAll(c.Mesh, message, receipt.Recipients, ask.Question{Env: c.Env, CLI: "hermes", MayWrite: true})
		result.Delivery = summarize(deliveries, receipt.Recipients)
		result.Deliveries, _ = fitting(deliveries, listRoom-len(encode(result)))
	}
	return result, nil
}

// timeOf returns the time of a message that has just been stored.
func (c *call) timeOf(id string) time.Time {
	entry, err := c.Mesh.View().Lookup(id, 0)
	if err != nil {
		return time.Now() // the send stands, and this is within moments of it
	}
	return entry.Time
}

// summarize reports the first recipient that nothing will wake. The deliveries are in the recipients' order.
func summarize(deliveries []ask.Delivery, recipients []mesh.Recipient) *hardlineDelivery {
	const errorRoom = 1000
	for i, delivery := range deliveries {
		if delivery.Started == "" && recipients[i].Status != mesh.WillWake {
			return &hardlineDelivery{Error: prefix(delivery.Name+": "+delivery.String(), errorRoom)}
		}
	}
	return &hardlineDelivery{OK: true, Reply: "Delivered. Any answer comes as mail: see inbox."}
}

// typoWarning speaks of the first name that looks like a mistyping of one of hardline's agents.
// The original refuses every other name, and its callers rely on that to catch a typo.
func typoWarning(names []string) string {
	for _, name := range names {
		for _, agent := range HardlineAgents {
			if typo.OneApart(name, agent) {
				return fmt.Sprintf("%q is none of %s. The message was stored as written: if you meant %q, send it again.",
					name, strings.Join(HardlineAgents, ", "), agent)
			}
		}
	}
	return ""
}
