package web

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"earshot/cmd/internal/pairing"
	"earshot/cmd/internal/refusal"
)

// A paired browser sends "Authorization: Pairing CREDENTIAL" in place of the token, which it is never told.
// So once it is unpaired it has nothing. Proxies leave that header out of their logs.
const pairingScheme = "Pairing "

func credentialIn(r *http.Request) (credential string, isGiven bool) {
	return strings.CutPrefix(r.Header.Get("Authorization"), pairingScheme)
}

// recheckKey holds, in the context of a paired browser's request, a function that does as [stillAdmitted] says.
type recheckKey struct{}

// stillAdmitted refuses a request whose pairing has ended since it came in, and reports whether it may go on.
func stillAdmitted(r *http.Request) bool {
	recheck, isPaired := r.Context().Value(recheckKey{}).(func() bool)
	return !isPaired || recheck()
}

// requirePairing refuses all but a paired browser, whatever token they have.
func (g Guard) requirePairing(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		check := func() bool { return g.admitPaired(w, r) }
		if check() {
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), recheckKey{}, check)))
		}
	})
}

func (g Guard) admitPaired(w http.ResponseWriter, r *http.Request) (isPaired bool) {
	var err error
	if credential, isGiven := credentialIn(r); isGiven {
		isPaired, err = g.Pairings.Knows(credential)
	}
	switch {
	case err != nil: // a 401 would make the browser forget its credential
		http.Error(w, "the server cannot read its pairings: run `earshot check`", http.StatusInternalServerError)
	case !isPaired:
		w.Header().Set("WWW-Authenticate", pairingScheme+`realm="earshot"`)
		http.Error(w, "this takes a paired browser: run `earshot serve --pair`, and open its link", http.StatusUnauthorized)
	}
	return isPaired
}

// requireTokenOrPairing guards the page's calls.
func (g Guard) requireTokenOrPairing(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, isGiven := credentialIn(r); isGiven {
			g.requirePairing(next).ServeHTTP(w, r)
		} else {
			g.requireToken(next).ServeHTTP(w, r)
		}
	})
}

type pairRequest struct {
	Code string `json:"code"`
}

type pairResponse struct {
	Credential string `json:"credential"`
}

// pair trades the code of a link for a credential. It needs no token, so it reads little.
func (g Guard) pair(w http.ResponseWriter, r *http.Request) {
	const maxBody = 1024
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	endpoint(func(_ context.Context, in pairRequest) (pairResponse, error) {
		credential, err := g.Pairings.Redeem(in.Code)
		if errors.Is(err, pairing.ErrBadCode) {
			return pairResponse{}, refusal.Errorf("%v", err)
		}
		return pairResponse{Credential: credential}, err
	})(w, r)
}

// enter lets a browser load the page's files, as the token in its address would.
func (g Guard) enter(w http.ResponseWriter, _ *http.Request) {
	http.SetCookie(w, g.filesCookie())
}
