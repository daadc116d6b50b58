package mail

import "time"

// A Part is one recipient's share in a request.
type Part struct {
	Request   string `json:"request"`
	Recipient string `json:"recipient"`
}

// A Stall records that nobody was working on a request, or about to.
type Stall struct {
	Part
	Asker string `json:"asker"`
	// Why follows the recipient's name, as in "has quit or died". AskerWhy, if any, follows the asker's.
	Why      string `json:"why"`
	AskerWhy string `json:"asker_why,omitempty"`
	// Time is when the person was called.
	Time time.Time `json:"time"`
	// IsAnswer says that Request is the id of an answer, whose asker is gone or over its wake budget.
	IsAnswer bool `json:"answer,omitempty"`
	// IsOver says that work has gone on since.
	IsOver bool `json:"over,omitempty"`
}

// Findings are what the watch knows that no log or profile shows.
type Findings struct {
	// Stalls has one for each open request that has stalled, until it is taken up again.
	Stalls []Stall `json:"stalls,omitempty"`
	// Overdue lists the requests that are overdue now.
	Overdue []Part `json:"overdue,omitempty"`
	// Forgotten lists the old requests that call nobody.
	Forgotten []Part `json:"forgotten,omitempty"`
	// Helped lists the agents for whom another is at work, or the person has been called.
	Helped []string `json:"helped,omitempty"`
}
