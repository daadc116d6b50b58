package testenv

import (
	"bufio"
	"context"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Server is a running `earshot serve`.
type Server struct {
	Addr, Token string
	Cmd         *exec.Cmd

	env    *Env
	exited chan struct{}
}

// Serve starts a server on a free port, unless args name an address. The test's end stops it.
func (e *Env) Serve(args ...string) *Server {
	e.T.Helper()
	return e.ServeAsGiven(append([]string{"--addr", "127.0.0.1:0"}, args...)...)
}

// ServeAsGiven is Serve without its choice of address.
func (e *Env) ServeAsGiven(args ...string) *Server {
	e.T.Helper()
	s := &Server{env: e, exited: make(chan struct{}), Cmd: e.Command(append([]string{"serve", "--json"}, args...)...)}
	stdout, err := s.Cmd.StdoutPipe()
	Must(e.T, err)
	var stderr strings.Builder
	s.Cmd.Stderr = &stderr
	s.Cmd.WaitDelay = time.Second
	Must(e.T, s.Cmd.Start())
	line, _ := bufio.NewReader(stdout).ReadBytes('\n')
	go func() {
		_ = s.Cmd.Wait()
		close(s.exited)
	}()
	e.Cleanup(func() {
		s.Stop(os.Kill)
		e.reviewOutput(s.Cmd, stderr.String())
	})
	var printed struct{ Page string }
	Must(e.T, json.Unmarshal(line, &printed))
	page, err := url.Parse(printed.Page)
	Must(e.T, err)
	s.Addr = page.Host
	s.Token = page.Query().Get("token")
	return s
}

// Stop signals the server, waits for its end and returns its exit code.
func (s *Server) Stop(signal os.Signal) int {
	_ = s.Cmd.Process.Signal(signal)
	<-s.exited
	return s.Cmd.ProcessState.ExitCode()
}

// URL returns a route's URL with the token and more parameters, each given as KEY=VALUE.
func (s *Server) URL(path string, parameters ...string) string {
	query := url.Values{}
	for _, pair := range append(parameters, "token="+s.Token) {
		if key, value, _ := strings.Cut(pair, "="); value != "" {
			query.Set(key, value)
		}
	}
	return (&url.URL{Scheme: "http", Host: s.Addr, Path: path, RawQuery: query.Encode()}).String()
}

// SSE is the legacy transport. Initialize and Stateless stand for the two kinds of /mcp.
const SSE = "sse"

// Transports lists every way to reach the tools over HTTP.
var Transports = []string{Initialize, Stateless, SSE}

// A Remote is go-sdk's client, connected over HTTP.
type Remote struct {
	*mcp.ClientSession
	env *Env
}

// Dial connects by one of the Transports. The parameters are those of URL.
func (s *Server) Dial(transport string, parameters ...string) *Remote {
	t := s.env.T
	t.Helper()
	var route mcp.Transport = &mcp.StreamableClientTransport{Endpoint: s.URL("/mcp", parameters...), MaxRetries: -1}
	options := &mcp.ClientSessionOptions{ProtocolVersion: transport}
	if transport == SSE {
		route = &mcp.SSEClientTransport{Endpoint: s.URL("/sse", parameters...)}
		options.ProtocolVersion = "2024-11-05"
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "tester", Version: "1"}, nil).Connect(context.Background(), route, options)
	Must(t, err)
	s.env.Cleanup(func() { _ = session.Close() })
	return &Remote{ClientSession: session, env: s.env}
}

// Try calls a tool, whatever comes of it.
func (r *Remote) Try(ctx context.Context, tool string, args Args) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	result, err := r.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return Result{}, err
	}
	wire, _ := json.Marshal(result)
	return Response{Result: wire}.ToolResult()
}

// Call calls a tool, which must succeed.
func (r *Remote) Call(tool string, args Args) Result {
	r.env.T.Helper()
	result, err := r.Try(r.env.T.Context(), tool, args)
	if err != nil || result.IsError {
		r.env.T.Fatalf("%s failed: %v %s", tool, err, result.Text)
	}
	return result
}

// Refused calls a tool, which must fail with an error that mentions the given text.
func (r *Remote) Refused(tool string, args Args, mention string) {
	r.env.T.Helper()
	result, err := r.Try(r.env.T.Context(), tool, args)
	if err != nil || !result.IsError || !strings.Contains(result.Text, mention) {
		r.env.T.Fatalf("%s should fail and mention %q, but returned: %v %s", tool, mention, err, result.Text)
	}
}
