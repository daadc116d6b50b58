package host

import (
	"net/http"

	"earshot/mesh"
)

// TurnFailed is the meaning of a turn that an error ended.
func TurnFailed(failure mesh.Failure) Meaning {
	return Meaning{Signs: []mesh.Sign{{Kind: mesh.TurnFailed, Failure: failure}}}
}

// StopFailure reads the error of the hook of that name, which several CLIs spell alike.
func StopFailure(word string) mesh.Failure {
	kinds := map[string]mesh.FailureKind{
		"rate_limit":            mesh.LimitReached,
		"authentication_failed": mesh.NotSignedIn,
		"oauth_org_not_allowed": mesh.NotSignedIn,
		"billing_error":         mesh.OutOfCredit,
		"max_output_tokens":     mesh.ContextFull,
		"invalid_request":       mesh.RequestRefused,
		"model_not_found":       mesh.RequestRefused,
		"server_error":          mesh.ServerFailed,
		"overloaded":            mesh.ServerFailed,
	}
	return mesh.Failure{Kind: kinds[word]}
}

// FailureOfStatus reads the HTTP status with which a model's API has answered.
func FailureOfStatus(status int) mesh.FailureKind {
	switch {
	case status == http.StatusTooManyRequests:
		return mesh.LimitReached
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return mesh.NotSignedIn
	case status == http.StatusPaymentRequired:
		return mesh.OutOfCredit
	case status >= http.StatusInternalServerError:
		return mesh.ServerFailed
	case status >= http.StatusBadRequest:
		return mesh.RequestRefused
	}
	return ""
}
