package codex

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"earshot/cmd/internal/host"
	"earshot/internal/lazy"
	"earshot/mesh"
)

// lastFailure says what error ended a thread's last turn, which fires no hook. It asks the daemon, or else looks at the terminal.
func lastFailure(thread string) func(context.Context) mesh.Failure {
	if !underDaemon() {
		return func(ctx context.Context) mesh.Failure { return failureOnScreen(host.ParentScreen(ctx), time.Now()) }
	}
	return func(ctx context.Context) mesh.Failure {
		last, _ := ownDaemon.lastTurn(ctx, thread) // without an answer, the kind is unknown
		return last.Error.failure(time.Now())
	}
}

// A turnError is the daemon's. Its info is a word, or an object with that word for its key.
type turnError struct {
	Message string
	Info    json.RawMessage `json:"codexErrorInfo"`
}

func (e turnError) failure(now time.Time) mesh.Failure {
	var word string
	_ = json.Unmarshal(e.Info, &word)
	switch word {
	case "usageLimitExceeded", "rateLimitExceeded":
		return mesh.Failure{Kind: mesh.LimitReached, Until: resetIn(e.Message, now)}
	case "apiKeySpendLimitExceeded", "projectSpendLimitExceeded", "organizationSpendLimitExceeded":
		return mesh.Failure{Kind: mesh.OutOfCredit}
	case "contextWindowExceeded":
		return mesh.Failure{Kind: mesh.ContextFull}
	case "unauthorized":
		return mesh.Failure{Kind: mesh.NotSignedIn}
	case "badRequest", "modelNotFound":
		return mesh.Failure{Kind: mesh.RequestRefused}
	case "serverOverloaded", "internalServerError":
		return mesh.Failure{Kind: mesh.ServerFailed}
	}
	var requests map[string]struct{ HTTPStatusCode int }
	_ = json.Unmarshal(e.Info, &requests)
	for _, request := range requests {
		if request.HTTPStatusCode == 0 {
			return mesh.Failure{Kind: mesh.ServerFailed}
		}
		return mesh.Failure{Kind: host.FailureOfStatus(request.HTTPStatusCode)}
	}
	return failureInWords(e.Message, now)
}

func failureOnScreen(s host.Screen, now time.Time) mesh.Failure {
	entries := strings.Split("\n"+strings.Join(s.Lines, "\n"), "\n■")
	message, _, _ := strings.Cut(entries[len(entries)-1], "\n›")
	return failureInWords(strings.Join(strings.Fields(message), " "), now)
}

func failureInWords(message string, now time.Time) mesh.Failure {
	switch {
	case strings.Contains(message, "hit your usage limit"), strings.Contains(message, "429 Too Many Requests"):
		return mesh.Failure{Kind: mesh.LimitReached, Until: resetIn(message, now)}
	case strings.Contains(message, "invalid_request_error"):
		return mesh.Failure{Kind: mesh.RequestRefused}
	}
	return mesh.Failure{}
}

// resetWords matches "again at 11:46 AM" and "again at Jan 2nd, 2031 9:05 PM".
var resetWords = lazy.Regexp(`again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)`)

// resetIn returns the zero time unless the message names one. That is in local time, and today's unless it has a date.
func resetIn(message string, now time.Time) time.Time {
	words := resetWords().FindStringSubmatch(message)
	if words == nil {
		return time.Time{}
	}
	day := words[1] + words[2]
	if day == "" {
		day = now.Format("Jan 2, 2006")
	}
	reset, _ := time.ParseInLocation("Jan 2, 2006 3:04 PM", day+" "+words[3], now.Location())
	return reset
}
