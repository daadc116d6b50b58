//go:build full

package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
	"earshot/logs"
)

// A pageFeed makes the calls of an idle page. An update has its fields too, and so renews them.
type pageFeed struct {
	Cursor string `json:"cursor"`
	Digest string `json:"digest"`
}

func (f *pageFeed) next(server *testenv.Server) error {
	response, err := http.Post(server.URL("/api/feed"), "application/json", bytes.NewReader(logs.Encode(f)))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return json.NewDecoder(response.Body).Decode(f)
}

func BenchmarkIdlePage(b *testing.B) {
	e := testenv.New(b)
	populate(e, 2000, 10)
	server := e.Serve()
	feed := new(pageFeed)
	opening := timed(func() { testenv.Must(b, feed.next(server)) })

	ctx, closePage := context.WithCancel(b.Context())
	var following sync.WaitGroup
	following.Go(func() {
		for ctx.Err() == nil {
			if err := feed.next(server); err != nil {
				b.Error(err)
				return
			}
		}
	})
	time.Sleep(5 * time.Second)
	pid := server.Cmd.Process.Pid
	share := shareOfCore(b, 30*time.Second, pid)[0]
	closePage()
	following.Wait()
	fmt.Printf("%-44s %.1f MB resident   %.2f%% of a core, goal 1: %s   first answer in %v\n",
		"idle page's server, 2,000 logs, 10 live, 30 s", megabytes(b, pid, "VmRSS"), share, verdict(share < 1), opening.Round(time.Millisecond))
}
