package main

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"earshot/cmd/internal/pairing"
	"earshot/cmd/internal/refusal"
	"earshot/cmd/internal/state"
)

func (a *app) pairings() pairing.Registry {
	return pairing.Registry{Private: state.OfFolder(a.mesh.Dir())}
}

// runningServer finds the server at an address or, for none, any of this folder's.
func (a *app) runningServer(addr string) (server pairing.Server, isRunning bool) {
	wanted, _, err := parseListenAddress(addr)
	for _, server := range a.pairings().Servers() {
		if addr == "" || err == nil && strings.HasSuffix(server.Host, fmt.Sprint(":", wanted.Port)) {
			return server, true
		}
	}
	return pairing.Server{}, false
}

// pairingLink offers a code for the page at an address, which defaults to page_url and then to the server's own.
func (a *app) pairingLink(server pairing.Server, address string) (string, error) {
	page, err := pairing.ParsePage(cmp.Or(address, a.settings.Get(state.PageURL).Value, "http://"+server.Host))
	if err != nil {
		return "", err
	}
	if !server.HasToken && !pairing.IsLoopback(page.Hostname()) {
		return "", refusal.Errorf("with --no-token, anybody who reaches %s could write to your agents: start the server without it", page)
	}
	var code string
	err = a.pairings().AddProxy(page)
	if err == nil {
		code, err = a.pairings().Offer()
	}
	if err != nil {
		return "", needsPrivateState(err)
	}
	return pairing.Link(page, code), nil
}

func needsPrivateState(err error) error {
	return fmt.Errorf("this takes write access to earshot's private state, so run it outside any sandbox: %w", err)
}

func (a *app) pairWithRunning(server pairing.Server, address string) error {
	link, err := a.pairingLink(server, address)
	if err != nil {
		return err
	}
	a.remark("The server is already running, at %s.", server.Host)
	return a.show(serverURLs{Pair: link}, func(out *strings.Builder) { a.printPairingLink(out, link) })
}

func (a *app) printPairingLink(out *strings.Builder, link string) {
	fmt.Fprintf(out, "\n%s\npair  %s\n", a.printer.QRCode(link), link)
	fmt.Fprintln(out, a.printer.Dim("It works once, within 5 minutes. The browser that opens it can answer dialogs and interrupt agents."))
	if page, err := url.Parse(link); err == nil && pairing.IsLoopback(page.Hostname()) {
		fmt.Fprintln(out, a.printer.Dim("A browser on this machine keeps its pairing in its profile, where a program that may read your files can find it."))
		fmt.Fprintln(out, a.printer.Dim("A phone needs --url https://NAME: see docs/page.md."))
	}
}

type unpaired struct {
	Unpaired int `json:"unpaired"`
}

func (a *app) unpair() error {
	ended, err := a.pairings().EndAll()
	if err != nil {
		return needsPrivateState(err)
	}
	return a.show(unpaired{Unpaired: ended}, func(out *strings.Builder) {
		fmt.Fprintf(out, "pairings ended: %d\n", ended)
	})
}
