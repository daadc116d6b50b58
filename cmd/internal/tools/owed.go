package tools

import "earshot/cmd/internal/report"

// owedRoom leaves most of a result for the mail or the roster.
const owedRoom = maxResult / 3

const owedHint = "An earlier session under your name left these requests open. Read each whole with history and its id, do it, and answer with send and reply_to."

// owed lists the requests that an earlier session under the caller's name read and did not answer.
func (c *call) owed() report.Owed {
	var all []report.OwedRequest
	for _, request := range c.session.Inherited() {
		all = append(all, report.OwedRequest{ID: request.ID, From: request.From, Text: request.Text})
	}
	if len(all) == 0 {
		return report.Owed{}
	}
	kept, omitted := fitting(all, owedRoom)
	return report.Owed{Owed: kept, OwedOmitted: omitted, OwedHint: owedHint}
}
