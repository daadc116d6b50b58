package mcphttp

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestAStreamIsNeverSilentForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Second)
		defer cancel()
		sent := 0
		keepAlive(ctx, func(string) error {
			sent++
			return nil
		})
		if sent != 3 {
			t.Errorf("%d comments went out in 50 s, want one at once and one every 20 s", sent)
		}
	})
}
