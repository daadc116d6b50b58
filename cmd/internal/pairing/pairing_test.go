package pairing

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"earshot/cmd/internal/state"
)

func offered(t *testing.T) (Registry, string) {
	r := Registry{Private: state.At(t.TempDir())}
	code, err := r.Offer()
	if err != nil {
		t.Fatal(err)
	}
	return r, code
}

func TestACodeLastsFiveMinutes(t *testing.T) {
	for age, want := range map[time.Duration]error{CodeLasts - time.Second: nil, CodeLasts: ErrBadCode} {
		synctest.Test(t, func(t *testing.T) {
			r, code := offered(t)
			time.Sleep(age)
			if _, err := r.Redeem(code); !errors.Is(err, want) {
				t.Errorf("after %v it got %v", age, err)
			}
		})
	}
}

func TestOneOfManyWinsACode(t *testing.T) {
	r, code := offered(t)
	var winners atomic.Int32
	var tries sync.WaitGroup
	for range 20 {
		tries.Go(func() {
			credential, _ := r.Redeem(code)
			if isKnown, _ := r.Knows(credential); isKnown {
				winners.Add(1)
			}
		})
	}
	tries.Wait()
	if isKnown, _ := r.Knows(code); isKnown || winners.Load() != 1 {
		t.Errorf("%d won, and the code counts as a credential: %v", winners.Load(), isKnown)
	}
}

func TestAPageIsHTTPSOrLoopback(t *testing.T) {
	for written, want := range map[string]string{
		" HTTPS://Box.Example:443 ":            "https://box.example/pair#C",
		"https://me:pw@box:8443/es?token=x#y":  "https://box:8443/es/pair#C",
		"http://localhost:3333/?token=x":       "http://localhost:3333/pair#C",
		"http://[::1]:3333":                    "http://[::1]:3333/pair#C",
		"http://192.168.1.5:3333":              "",
		"http://localhost.example":             "",
		"http://127.0.0.1@box.example":         "",
		"box.example":                          "",
		"javascript://localhost/%0Aalert(1)//": "",
	} {
		got := ""
		if page, err := ParsePage(written); err == nil {
			got = Link(page, "C")
		}
		if got != want {
			t.Errorf("%q gave %q, want %q", written, got, want)
		}
	}
}
