package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"earshot/cmd/internal/pairing"
)

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// A Guard says who may use the server.
type Guard struct {
	// Token is what a request must show, unless it is empty.
	Token string
	// Hosts are the names that the server answers to, besides those of loopback.
	Hosts []string
	// AnyAddress admits every IP address as a Host, for a server that others reach by one.
	AnyAddress bool
	// Pairings has the browsers that need no token, and the proxies through which they come.
	Pairings pairing.Registry
}

// proxies lists the hosts that pairing links have named. A server without a token must not be opened to them.
func (g Guard) proxies() []string {
	if g.Token == "" {
		return nil
	}
	return g.Pairings.Proxies()
}

// answersTo keeps out a page whose own name was made to point at this machine.
func (g Guard) answersTo(host string) bool {
	address, _ := netip.ParseAddr(host)
	isAllowedAddress := address.IsUnspecified() || address.IsValid() && g.AnyAddress
	isAllowedName := slices.ContainsFunc(g.Hosts, func(allowed string) bool { return strings.EqualFold(allowed, host) })
	isProxy := func(proxy string) bool { return strings.EqualFold((&url.URL{Host: proxy}).Hostname(), host) }
	return pairing.IsLoopback(host) || isAllowedAddress || isAllowedName || slices.ContainsFunc(g.proxies(), isProxy)
}

// isCrossOrigin recognises a request that another site's page made. Another port is another site.
func (g Guard) isCrossOrigin(r *http.Request, self *url.URL) bool {
	if written := r.Header.Get("Origin"); written != "" {
		origin, err := url.Parse(written)
		return err != nil || !sameServer(origin, self) && !g.isProxy(origin)
	}
	// An image or a frame comes without an Origin. Only a link to the page is welcome.
	site := r.Header.Get("Sec-Fetch-Site")
	isLinkToPage := (r.URL.Path == "/" || r.URL.Path == "/pair") && r.Header.Get("Sec-Fetch-Dest") == "document"
	return (site == "cross-site" || site == "same-site") && !isLinkToPage
}

// isProxy knows the page behind a proxy that changes the Host.
func (g Guard) isProxy(origin *url.URL) bool {
	return origin.Scheme == "https" && slices.Contains(g.proxies(), origin.Host)
}

// sameServer takes all names of loopback for one.
func sameServer(a, b *url.URL) bool {
	if pairing.IsLoopback(a.Hostname()) && pairing.IsLoopback(b.Hostname()) {
		return a.Port() == b.Port()
	}
	return strings.EqualFold(a.Host, b.Host)
}

// requireOwnOrigin refuses a foreign Host or Origin.
func (g Guard) requireOwnOrigin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-store")
		self := &url.URL{Host: r.Host}
		switch {
		case !g.answersTo(self.Hostname()):
			http.Error(w, "this server does not answer to that Host: use localhost, or start it with --allow-host NAME", http.StatusForbidden)
		case g.isCrossOrigin(r, self):
			http.Error(w, "a page from another Origin cannot use this server: open the page that `earshot serve` printed", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func sameSecret(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func (g Guard) hasToken(r *http.Request) bool {
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	inHeader := strings.EqualFold(scheme, "Bearer") && sameSecret(strings.TrimSpace(bearer), g.Token)
	inQuery := sameSecret(strings.TrimSpace(r.URL.Query().Get("token")), g.Token)
	return g.Token == "" || inHeader || inQuery
}

const tokenChallenge = `Bearer realm="earshot"`

func refuseToken(w http.ResponseWriter) {
	w.Header().Set("WWW-Authenticate", tokenChallenge)
	http.Error(w, "the token is missing or wrong: use a URL that `earshot serve` printed, or send the folder's token file as Authorization: Bearer", http.StatusUnauthorized)
}

// askForToken is refuseToken for a person at a browser.
func askForToken(w http.ResponseWriter) {
	form, _ := embedded.ReadFile("signin/index.html")
	w.Header().Set("WWW-Authenticate", tokenChallenge)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(http.StatusUnauthorized)
	_, _ = w.Write(form)
}

// requireToken refuses a request without the token.
func (g Guard) requireToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if g.hasToken(r) {
			next.ServeHTTP(w, r)
		} else {
			refuseToken(w)
		}
	})
}

// filesCookie opens the page's own files, so that the page reloads without the token in its address.
// Browsers send cookies to every port of a host, so it opens nothing else.
func (g Guard) filesCookie() *http.Cookie {
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte("earshot page "+g.Token)))
	return &http.Cookie{
		Name:     "earshot-" + digest[:8],
		Value:    digest,
		Path:     "/",
		MaxAge:   365 * 24 * 3600,
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
	}
}

// requireTokenOrCookie guards the page's own files.
func (g Guard) requireTokenOrCookie(files http.Handler) http.Handler {
	cookie := g.filesCookie()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case g.hasToken(r):
			http.SetCookie(w, cookie)
			files.ServeHTTP(w, r)
		case hasCookie(r, cookie) && !r.URL.Query().Has("token"): // a wrong token must not seem to work
			files.ServeHTTP(w, r)
		case r.URL.Path == "/" && strings.Contains(r.Header.Get("Accept"), "text/html"):
			askForToken(w)
		default:
			refuseToken(w)
		}
	})
}

func hasCookie(r *http.Request, wanted *http.Cookie) bool {
	cookie, err := r.Cookie(wanted.Name)
	return err == nil && sameSecret(cookie.Value, wanted.Value)
}
