package agent

import "time"

// A FailureKind is a kind of error that ends a turn. It is "" when the CLI has not said.
// Its value is what the askers are told: a CLI's own text may hold a key or a prompt.
type FailureKind string

// The kinds of failure.
const (
	LimitReached   FailureKind = "a usage or rate limit"
	NotSignedIn    FailureKind = "its sign-in or key was refused"
	OutOfCredit    FailureKind = "its account has a billing problem"
	ContextFull    FailureKind = "its context or its answer grew too long"
	RequestRefused FailureKind = "the model's API refused the request"
	ServerFailed   FailureKind = "the model's API failed, was overloaded or could not be reached"
)

// A Failure is what a CLI says of an error.
type Failure struct {
	Kind FailureKind
	// Until is when a limit resets, or when the CLI tries again. It is zero if that is not known.
	Until time.Time
}

// ending is the rest of a sentence about an error.
func (k FailureKind) ending() string {
	if k == "" {
		return "."
	}
	return ": " + string(k) + "."
}
