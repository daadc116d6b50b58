package board

import (
	"fmt"
	"slices"

	"earshot/cmd/internal/render"
	"earshot/mesh"
	"earshot/mesh/view"
)

// withdrawable lists the open requests that the choice stands for, the likeliest first.
func (m *model) withdrawable() []view.OpenRequest {
	open, _ := m.openLetter()
	var own []view.OpenRequest
	if asks(open.Entry) {
		own = append(own, view.OpenRequest{ID: open.ID, Time: open.Time, From: open.From, To: mesh.Human, Text: render.Start(open.Message)})
	}
	if m.chosen.letter != "" && own != nil {
		return own
	}
	r := m.chosenRow()
	meant := slices.DeleteFunc([]string{m.chosen.stall, open.ReplyTo, r.job.ID}, func(id string) bool { return id == "" })
	owed := slices.Clone(r.owed)
	for _, id := range slices.Backward(meant) {
		if at := slices.IndexFunc(owed, func(request view.OpenRequest) bool { return request.ID == id }); at > 0 {
			owed = slices.Concat(owed[at:], owed[:at])
		}
	}
	return append(owed, own...)
}

func (m *model) offerWithdrawal() {
	if offered := m.withdrawable(); len(offered) > 0 {
		m.withdrawing = offered
		return
	}
	m.outcome = outcome{text: m.chosen.agent + " owes no answer."}
}

func (m *model) pressWhileWithdrawing(key string) {
	offered := m.withdrawing
	last := len(offered) - 1
	switch key {
	case "down":
		m.withdrawing = slices.Concat(offered[1:], offered[:1])
	case "up":
		m.withdrawing = slices.Concat(offered[last:], offered[:last])
	case "enter":
		m.withdrawing = nil
		from, err := m.Mesh.Withdraw(offered[0].ID)
		m.outcome = outcomeOf(err, "Withdrawn from "+tally(from)+".")
	default:
		m.withdrawing = nil
	}
}

func (m *model) withdrawalRows() []screenRow {
	request := m.withdrawing[0]
	whose := request.From + "'s"
	if request.From == mesh.Human {
		whose = "your"
	}
	question := fmt.Sprintf("Withdraw %s request of %s, from all who owe it?", whose, render.Clock(request.Time, "15:04"))
	return append(m.wrappedRows(question, m.printer.Warn), m.plainRow(m.printer.Tint(request.From, "┃ ")+render.Compact(request.Text)))
}
