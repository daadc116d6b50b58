package tools

import "context"

// An Exchange is what a transport and the tools share about one call.
type Exchange struct {
	Client *Client
	// Open ends when the client can send no more, which ends the call's wait.
	Open context.Context
	// Blocking tells the transport that the call is about to take long. It may be called more than once.
	Blocking func()

	// settle is set by a call that has fetched mail.
	settle func(handedOver bool)
}

// Settle ends the exchange once the call has returned. If the result was written
// to a client that had not cancelled it, the mail in it is marked as read.
// Otherwise that mail can be fetched again. Only the first call counts.
func (e *Exchange) Settle(handedOver bool) {
	if e.settle != nil {
		e.settle(handedOver)
	}
}
