package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/pairing"
	"earshot/cmd/internal/refusal"
	"earshot/cmd/internal/web"
)

const (
	defaultHost = "127.0.0.1"
	defaultPort = "3333"
)

type serveOptions struct {
	addr    string
	noToken bool
	hosts   []string
	pair    bool
	unpair  bool
	pageURL string
}

func (a *app) serveCommand() *cobra.Command {
	var options serveOptions
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve a live web page of the agents and their mail, and the MCP tools over HTTP",
		Example: `  earshot serve
  earshot serve --pair --url https://box.example.net
  claude mcp add --transport http earshot "http://127.0.0.1:3333/mcp?token=$(cat ~/.earshot/token)&name=bob"`,
		Args: cobra.NoArgs,
	}
	command.RunE = a.action(func(ctx context.Context, _ []string) error {
		chosenAddr := options.addr
		if !command.Flags().Changed("addr") {
			chosenAddr = ""
		}
		if a.toolSet == changePingSet && chosenAddr == "" {
			options.addr = net.JoinHostPort(cmp.Or(setting("HOST"), defaultHost), cmp.Or(setting("PORT"), defaultPort))
		}
		running, isRunning := a.runningServer(chosenAddr)
		switch {
		case options.pageURL != "" && !options.pair:
			return refusal.Errorf("--url is the address in a pairing link: add --pair")
		case options.unpair:
			return a.unpair()
		case options.pair && isRunning:
			return a.pairWithRunning(running, options.pageURL)
		}
		return a.serve(interruptible(ctx), options)
	})
	a.addToolsFlag(command)
	command.Flags().StringVar(&options.addr, "addr", net.JoinHostPort(defaultHost, defaultPort), "listen on this `HOST:PORT`; port 0 picks a free one")
	command.Flags().BoolVar(&options.noToken, "no-token", false, "let in every program on this machine (loopback only)")
	command.Flags().StringSliceVar(&options.hosts, "allow-host", nil, "also answer to this host `name`, such as a proxy's")
	command.Flags().BoolVar(&options.pair, "pair", false, "print a link that lets one browser answer dialogs and interrupt agents, also for a running server")
	command.Flags().StringVar(&options.pageURL, "url", "", "the page's HTTPS or loopback `URL` for that link (default page_url, or the server's own)")
	command.Flags().BoolVar(&options.unpair, "unpair", false, "end all pairings, and exit")
	command.MarkFlagsMutuallyExclusive("pair", "unpair")
	return command
}

func (a *app) serve(ctx context.Context, options serveOptions) error {
	address, urlHost, err := parseListenAddress(options.addr)
	if err != nil {
		return err
	}
	guard, err := a.guardFor(options, address, urlHost)
	if err != nil {
		return err
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return fmt.Errorf("%w: if another `earshot serve` has the port, use that one; else choose another with --addr 127.0.0.1:PORT", err)
	}
	defer listener.Close()
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	self := pairing.Server{Host: net.JoinHostPort(urlHost, port), HasToken: guard.Token != ""}
	retract := guard.Pairings.Announce(self)
	defer retract()
	var pairingLink string
	if options.pair {
		pairingLink, err = a.pairingLink(self, options.pageURL)
	}
	if err != nil {
		return err
	}
	if err := a.showURLs(self.Host, guard.Token, pairingLink); err != nil {
		return err
	}
	if guard.AnyAddress {
		a.remark("Other machines can reach this port, and its traffic is not encrypted.")
	}
	return web.Serve(ctx, listener, a.toolsConfig(), guard)
}

// parseListenAddress also returns the host by which this machine reaches the address.
func parseListenAddress(written string) (address *net.TCPAddr, urlHost string, err error) {
	refused := refusal.Errorf("%q is not an address to listen on: give HOST:PORT, such as 127.0.0.1:3333", written)
	host, port, err := net.SplitHostPort(strings.TrimSpace(written))
	if err != nil || port == "" {
		return nil, "", refused
	}
	address, err = net.ResolveTCPAddr("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, "", refused
	}
	if address.IP == nil || address.IP.IsUnspecified() {
		return address, defaultHost, nil
	}
	return address, host, nil
}

func (a *app) guardFor(options serveOptions, address *net.TCPAddr, urlHost string) (web.Guard, error) {
	guard := web.Guard{Hosts: append(options.hosts, urlHost), AnyAddress: !address.IP.IsLoopback(), Pairings: a.pairings()}
	if guard.AnyAddress && options.noToken {
		return web.Guard{}, refusal.Errorf("--no-token on %s would let other machines write to your agents: leave it out, or listen on 127.0.0.1", options.addr)
	}
	if machine, err := os.Hostname(); err == nil && guard.AnyAddress {
		guard.Hosts = append(guard.Hosts, machine)
	}
	if options.noToken {
		return guard, nil
	}
	token, err := web.Token(a.mesh.Dir())
	if err != nil {
		return web.Guard{}, fmt.Errorf("cannot keep the token: %w", cmp.Or(a.mesh.Writable(), err))
	}
	guard.Token = token
	return guard, nil
}

type serverURLs struct {
	Page string `json:"page,omitempty"`
	MCP  string `json:"mcp,omitempty"`
	SSE  string `json:"sse,omitempty"`
	Pair string `json:"pair,omitempty"`
}

func (a *app) showURLs(host, token, pairingLink string) error {
	urlOf := func(path string) string {
		if token != "" {
			path += "?token=" + url.QueryEscape(token)
		}
		return "http://" + host + path
	}
	urls := serverURLs{Page: urlOf("/"), MCP: urlOf("/mcp"), SSE: urlOf("/sse"), Pair: pairingLink}
	return a.show(urls, func(out *strings.Builder) {
		fmt.Fprintf(out, "page  %s\nmcp   %s\nsse   %s\n", urls.Page, urls.MCP, urls.SSE)
		fmt.Fprintln(out, a.printer.Dim("A client names itself with name=NAME in its URL's query, and its repository with project=NAME."))
		if pairingLink != "" {
			a.printPairingLink(out, pairingLink)
		}
	})
}
