package pairing

import (
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"earshot/cmd/internal/refusal"
	"earshot/logs"
)

const (
	proxyRecords  = "proxies"
	serverRecords = "servers"
)

// IsLoopback reports whether a URL's host name stays on the machine that uses it.
func IsLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || strings.EqualFold(host, "localhost")
}

// ParsePage takes the address of the page, and spells it as a browser would. It drops a token that was
// pasted with it, and refuses an address on the way to which others could read a credential.
func ParsePage(written string) (*url.URL, error) {
	written = strings.TrimSpace(written)
	page, err := url.Parse(written)
	if err != nil || page.Hostname() == "" || page.Scheme != "https" && page.Scheme != "http" {
		return nil, refusal.Errorf("%q is not the address of a page: give --url https://NAME, such as https://box.example.net", written)
	}
	if page.Scheme == "http" && !IsLoopback(page.Hostname()) {
		return nil, refusal.Errorf("others could read a pairing on its way to http://%s: put the server behind HTTPS and give --url https://NAME, or use a loopback address", page.Host)
	}
	host := strings.ToLower(page.Host)
	if page.Scheme == "https" {
		host = strings.TrimSuffix(host, ":443")
	}
	return &url.URL{Scheme: page.Scheme, Host: host, Path: strings.TrimRight(page.Path, "/") + "/"}, nil
}

// Link is what a browser opens to redeem a code. It sends the fragment to no server or proxy.
func Link(page *url.URL, code string) string { return page.String() + "pair#" + code }

// AddProxy has the servers answer to the host of an HTTPS page. That opens nothing without a credential
// or the token. So it outlasts the pairings, and a browser can be told that its own has ended.
func (r Registry) AddProxy(page *url.URL) error {
	if page.Scheme != "https" {
		return nil
	}
	return r.Private.Write(proxyRecords, hashOf(page.Host), page.Host)
}

// Proxies lists the hosts that were added, each with its port unless that is 443.
func (r Registry) Proxies() (hosts []string) {
	for _, name := range r.Private.Names(proxyRecords) {
		var host string
		if r.Private.Read(proxyRecords, name, &host) == nil {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// A Server is a running `earshot serve`. Its port is never asked, since any program could be listening there.
type Server struct {
	// Host is the HOST:PORT by which this machine reaches it.
	Host     string       `json:"host"`
	HasToken bool         `json:"has_token"`
	Process  logs.Process `json:"process"`
}

// Announce records that this process is a server, until the result is called.
func (r Registry) Announce(s Server) (retract func()) {
	s.Process = logs.Self()
	name := strconv.Itoa(s.Process.PID)
	_ = r.Private.Write(serverRecords, name, s) // a server that cannot write there cannot pair either
	return func() { _ = r.Private.Remove(serverRecords, name) }
}

// Servers lists those that run, and forgets those that were killed.
func (r Registry) Servers() (running []Server) {
	for _, name := range r.Private.Names(serverRecords) {
		var s Server
		_ = r.Private.Read(serverRecords, name, &s) // of no process it is unknown whether it runs
		switch s.Process.Liveness() {
		case logs.Alive:
			running = append(running, s)
		case logs.Dead:
			_ = r.Private.Remove(serverRecords, name) // else the next call does
		}
	}
	return running
}
