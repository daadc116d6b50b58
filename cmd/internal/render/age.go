package render

import (
	"fmt"
	"time"
)

// Age is short, and "" for an unknown time.
func Age(since, now time.Time) string {
	span := max(now.Sub(since), 0)
	switch {
	case since.IsZero():
		return ""
	case span < time.Minute:
		return fmt.Sprintf("%ds", span/time.Second)
	case span < time.Hour:
		return fmt.Sprintf("%dm", span/time.Minute)
	case span < 48*time.Hour:
		return fmt.Sprintf("%dh", span/time.Hour)
	}
	return fmt.Sprintf("%dd", span/(24*time.Hour))
}
