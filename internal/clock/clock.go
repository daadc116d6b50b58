// Package clock has the waiting that long-running loops share.
package clock

import (
	"context"
	"time"
)

// Sleep waits for span, or until ctx ends. It reports whether ctx is still live.
func Sleep(ctx context.Context, span time.Duration) bool {
	select {
	case <-time.After(span):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
