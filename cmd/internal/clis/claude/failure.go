package claude

import (
	"cmp"
	"strings"
	"time"

	"earshot/cmd/internal/host"
	"earshot/internal/lazy"
	"earshot/mesh"
)

// failureOf reads a StopFailure. Only the text that is shown has a limit's reset, and only with a subscription.
func failureOf(event host.Event, now time.Time) mesh.Failure {
	failure := host.StopFailure(event.Detail)
	switch {
	case failure.Kind == mesh.LimitReached:
		failure.Until = resetIn(event.Text, now)
	case strings.HasPrefix(event.Text, "Prompt is too long"):
		failure.Kind = mesh.ContextFull
	case failure.Kind == "" && strings.Contains(event.Text, "API Error: 4"):
		failure.Kind = mesh.RequestRefused
	}
	return failure
}

// resetWords matches "resets 3pm (Europe/Paris)" and "resets Aug 3, 7:20am (UTC)".
var resetWords = lazy.Regexp(`resets (?:(\w{3} \d+)(?:, \d{4})?(?:,| at) )?(\d+)(:\d\d)?([ap]m) \(([\w/+-]+)\)`)

// resetIn returns the zero time unless the text names one.
func resetIn(text string, now time.Time) time.Time {
	words := resetWords().FindStringSubmatch(text)
	if words == nil {
		return time.Time{}
	}
	zone, err := time.LoadLocation(words[5])
	if err != nil {
		return time.Time{}
	}
	today := now.In(zone)
	day := cmp.Or(words[1], today.Format("Jan 2"))
	reset, err := time.ParseInLocation("2006 Jan 2 3:04pm", today.Format("2006 ")+day+" "+words[2]+cmp.Or(words[3], ":00")+words[4], zone)
	switch {
	case err != nil:
		return time.Time{}
	case now.Sub(reset) < time.Hour: // a reset that is a little late is not tomorrow's
		return reset
	case words[1] == "":
		return reset.AddDate(0, 0, 1)
	}
	return reset.AddDate(1, 0, 0)
}
