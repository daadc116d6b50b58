//go:build full

package chaos

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
)

// A pair is two linked machines. Mail goes from the laptop to bob on gpu.
type pair struct {
	laptop, gpu *testenv.Env
	links       []*testenv.Daemon
}

func linkPair(laptop, gpu *testenv.Env, laptopURL, gpuURL string) pair {
	gpu.Run("register", "bob")
	p := pair{laptop: laptop, gpu: gpu}
	p.links = append(p.links, laptop.Link(laptopURL, "--machine", "laptop"), gpu.Link(gpuURL, "--machine", "gpu"))
	testenv.Eventually(laptop.T, "bob is known", func() bool { return laptop.JSON("agents").Agent("bob@gpu").Name != "" })
	return p
}

func (p pair) deliver(texts ...string) {
	p.laptop.T.Helper()
	p.send(texts...)
	p.await(texts...)
}

func (p pair) send(texts ...string) {
	for _, text := range texts {
		p.laptop.SendText("bob", text)
	}
}

// await waits until bob has the texts, for as long as a slow line may need.
func (p pair) await(texts ...string) {
	t := p.laptop.T
	t.Helper()
	var got []string
	for len(got) < len(texts) {
		got = append(got, p.gpu.JSON("messages", "--as", "bob", "--wait", "200").Texts()...)
	}
	if !slices.Equal(got, texts) {
		t.Fatalf("bob got %.20q", got)
	}
	testenv.Eventually(t, "nothing is owed", func() bool { return strings.Contains(p.laptop.Run("check"), "is owed 0") })
}

// slowPair puts one of the two machines behind a relay. carried counts its bytes in the mail's direction.
func slowPair(t *testing.T, slow string, kilobits int) (p pair, line *testenv.Relay, carried func() int64) {
	laptop, gpu := testenv.New(t), testenv.New(t)
	server := laptop.NATS("")
	line = laptop.Relay(server.Addr, kilobits)
	if slow == "sender" {
		return linkPair(laptop, gpu, line.URL(), server.URL()), line, line.Up.Load
	}
	return linkPair(laptop, gpu, server.URL(), line.URL()), line, line.Down.Load
}

// atOnce runs a test for a slow sender and for a slow receiver. Unlike t.Parallel, it
// overlaps them whatever the number of processors, since they only wait for a line.
func atOnce(t *testing.T, test func(t *testing.T, slow string)) {
	done := make(chan bool)
	for _, slow := range []string{"sender", "receiver"} {
		go func() { done <- t.Run(slow, func(t *testing.T) { test(t, slow) }) }()
	}
	<-done
	<-done
}

func TestALongMessageCrossesAVerySlowLine(t *testing.T) {
	for _, kilobits := range []int{320, 32} {
		t.Run(fmt.Sprint(kilobits, "kbit"), func(t *testing.T) {
			t.Parallel()
			atOnce(t, func(t *testing.T, slow string) {
				const size = 300_000
				p, _, carried := slowPair(t, slow, kilobits)
				began := time.Now()
				p.deliver(strings.Repeat("x", size), "short")
				t.Logf("%.1f s and %d bytes; the text alone needs %.1f s", time.Since(began).Seconds(), carried(), size*8/1000/float64(kilobits))
				if carried() > size*5/4 {
					t.Errorf("the line carried %d bytes", carried())
				}
				for _, link := range p.links {
					if said := link.Said(); strings.Contains(said, "offline") || strings.Contains(said, "not linked") {
						t.Errorf("presence did not hold:\n%s", said)
					}
				}
			})
		})
	}
}

func TestAMessageOutlastsALineThatKeepsBreaking(t *testing.T) {
	t.Parallel()
	atOnce(t, func(t *testing.T, slow string) {
		const size, between = 600_000, 200_000
		p, line, carried := slowPair(t, slow, 320)
		go func() {
			next := int64(between)
			for t.Context().Err() == nil {
				if carried() > next {
					line.Cut()
					next += between
				}
				time.Sleep(50 * time.Millisecond)
			}
		}()
		p.deliver(strings.Repeat("x", size), "short")
		t.Logf("the line carried %d bytes", carried())
		if carried() > size*3/2 {
			t.Error("progress was thrown away")
		}
	})
}
