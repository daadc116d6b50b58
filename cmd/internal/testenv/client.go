package testenv

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"strings"
	"sync"
	"time"

	"earshot/cmd/internal/report"
	"earshot/mesh"
	"earshot/mesh/view"
)

// The two generations of the protocol.
const (
	Initialize = "2025-06-18"
	Stateless  = "2026-07-28"
)

// Args are a tool's arguments, as loose as a model's.
type Args = map[string]any

// A Peer says how a Client presents itself. The zero value uses Initialize.
type Peer struct {
	Protocol string
	Name     string // in its client info; "tester" by default
	Meta     Args   // added to each request's _meta
}

// A Client speaks JSON-RPC by hand to a real server process, so that a test decides every byte.
type Client struct {
	Peer
	Cmd   *exec.Cmd
	Stdin io.WriteCloser
	// Others gets the notifications, and the responses that answer no request.
	Others chan Response

	env     *Env
	mu      sync.Mutex
	lastID  int
	waiting map[string]chan Response
	exited  chan struct{}
	stderr  strings.Builder // complete once the server has exited
}

// A Response is any line from the server.
type Response struct {
	ID     json.RawMessage
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  *struct {
		Code    int
		Message string
	}
}

// A Result is a tool's result, with the fields of all the standard tools.
type Result struct {
	Text    string `json:"-"`
	IsError bool   `json:"-"`

	ID, Name, You, Command      string
	Wake, Delivery, Tmux        string
	Problem                     string
	Answer, Conversation        string
	Writable                    bool
	Recipients                  []mesh.Recipient
	Replies, Unanswered, Closed []string
	Owed                        []report.OwedRequest
	Requests                    []view.OpenRequest
	Messages                    []report.Message
	Remaining, Omitted          int
	NewPings                    int `json:"new_pings"`
	History                     []report.Entry
	NextBefore                  string `json:"next_before"`
	Agents                      []view.Agent
	Pings                       []mesh.Ping
}

// Texts lists the texts of the mail in a result.
func (r Result) Texts() []string {
	texts := []string{}
	for _, message := range r.Messages {
		texts = append(texts, message.Text)
	}
	return texts
}

// Agent finds a name in a result's roster.
func (r Result) Agent(name string) view.Agent {
	for _, agent := range r.Agents {
		if agent.Name == name {
			return agent
		}
	}
	return view.Agent{}
}

// JSON runs a command with --json and returns what it printed.
func (e *Env) JSON(args ...string) Result {
	e.T.Helper()
	result := Result{Text: e.Run(append(args, "--json")...)}
	Must(e.T, json.Unmarshal([]byte(result.Text), &result))
	return result
}

// Agent starts a server that joins under a name.
func (e *Env) Agent(name string) *Client {
	e.T.Helper()
	return e.Connect(Peer{}, e.Command("mcp", "--name", name))
}

// Connect starts a server and completes the handshake.
func (e *Env) Connect(peer Peer, server *exec.Cmd) *Client {
	e.T.Helper()
	c := e.Start(peer, server)
	var hello Response
	if c.Protocol == Stateless {
		hello = c.Request("server/discover", nil).Await()
	} else {
		hello = c.Request("initialize", Args{"protocolVersion": c.Protocol, "capabilities": Args{}, "clientInfo": c.info()}).Await()
		c.Notify("notifications/initialized", nil)
	}
	if hello.Error != nil {
		e.T.Fatalf("the handshake failed: %s", hello.Error.Message)
	}
	return c
}

// Start starts a server and says nothing to it. The test's end stops it.
func (e *Env) Start(peer Peer, server *exec.Cmd) *Client {
	e.T.Helper()
	peer.Protocol = cmp.Or(peer.Protocol, Initialize)
	peer.Name = cmp.Or(peer.Name, "tester")
	c := &Client{
		Peer:    peer,
		Cmd:     server,
		Others:  make(chan Response, 1024),
		env:     e,
		waiting: map[string]chan Response{},
		exited:  make(chan struct{}),
	}
	var err error
	c.Stdin, err = server.StdinPipe()
	Must(e.T, err)
	stdout, err := server.StdoutPipe()
	Must(e.T, err)
	server.Stderr = &c.stderr
	server.WaitDelay = time.Second
	Must(e.T, server.Start())
	go c.listen(stdout)
	e.Cleanup(func() {
		c.Close()
		e.reviewOutput(server, c.stderr.String())
	})
	return c
}

func (c *Client) listen(stdout io.Reader) {
	defer close(c.exited)
	lines := bufio.NewReaderSize(stdout, 64<<10)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			break
		}
		var response Response
		if err := json.Unmarshal(line, &response); err != nil {
			c.env.T.Errorf("the server wrote a line that is not JSON: %q", line)
		}
		c.mu.Lock()
		to, asked := c.waiting[string(response.ID)]
		delete(c.waiting, string(response.ID))
		c.mu.Unlock()
		if !asked {
			to = c.Others
		}
		to <- response
	}
	_ = c.Cmd.Wait()
}

// Close ends the server's input and waits for it to exit.
func (c *Client) Close() {
	c.Stdin.Close()
	select {
	case <-c.exited:
	case <-time.After(time.Minute):
		c.env.T.Errorf("%v did not exit at the end of its input", c.Cmd.Args)
		c.Kill()
	}
}

// Kill ends the server as kill -9 does.
func (c *Client) Kill() {
	_ = c.Cmd.Process.Kill()
	<-c.exited
}

// Exited closes when the server is gone.
func (c *Client) Exited() <-chan struct{} { return c.exited }

func (c *Client) info() Args { return Args{"name": c.Name, "version": "1"} }

func (c *Client) write(message Args) {
	message["jsonrpc"] = "2.0"
	line, _ := json.Marshal(message)
	_, _ = c.Stdin.Write(append(line, '\n')) // a server that is gone shows in Await
}

// Notify sends a notification.
func (c *Client) Notify(method string, params Args) {
	c.write(Args{"method": method, "params": params})
}

// A Pending is a request on its way.
type Pending struct {
	client   *Client
	id       int
	response chan Response
}

// Request sends a request and does not wait.
func (c *Client) Request(method string, params Args) Pending {
	meta := Args{}
	maps.Copy(meta, c.Meta)
	if c.Protocol == Stateless {
		meta["io.modelcontextprotocol/protocolVersion"] = Stateless
		meta["io.modelcontextprotocol/clientInfo"] = c.info()
		meta["io.modelcontextprotocol/clientCapabilities"] = Args{}
	}
	withMeta := Args{}
	maps.Copy(withMeta, params)
	if len(meta) > 0 {
		withMeta["_meta"] = meta
	}
	c.mu.Lock()
	c.lastID++
	p := Pending{client: c, id: c.lastID, response: make(chan Response, 1)}
	c.waiting[fmt.Sprint(p.id)] = p.response
	c.mu.Unlock()
	c.write(Args{"id": p.id, "method": method, "params": withMeta})
	return p
}

// Cancel tells the server that the answer is no longer wanted.
func (p Pending) Cancel() { p.client.Notify("notifications/cancelled", Args{"requestId": p.id}) }

// Answer waits for the response. It returns false if the server exits first, or takes minutes.
func (p Pending) Answer() (Response, bool) {
	select {
	case response := <-p.response:
		return response, true
	case <-p.client.exited:
	case <-time.After(2 * time.Minute):
	}
	select {
	case response := <-p.response:
		return response, true
	default:
		return Response{}, false
	}
}

// Await waits for a response that must come.
func (p Pending) Await() Response {
	p.client.env.T.Helper()
	response, ok := p.Answer()
	if !ok {
		p.client.env.T.Fatalf("%v did not answer", p.client.Cmd.Args)
	}
	return response
}

// Result waits for a tool's result, and checks the form that every result must have.
func (p Pending) Result() Result {
	p.client.env.T.Helper()
	result, err := p.Await().ToolResult()
	Must(p.client.env.T, err)
	return result
}

// ToolResult decodes the response to a tool call.
func (r Response) ToolResult() (result Result, err error) {
	var wire struct {
		Content           []struct{ Text string }
		StructuredContent json.RawMessage
		IsError           bool
	}
	if r.Error != nil {
		return result, fmt.Errorf("JSON-RPC error %d: %s", r.Error.Code, r.Error.Message)
	}
	err = json.Unmarshal(r.Result, &wire)
	if err != nil || len(wire.Content) != 1 || len(wire.Content[0].Text) > 11_000 {
		return result, fmt.Errorf("a result must have one text of at most 11,000 bytes: %s", r.Result)
	}
	result.Text = wire.Content[0].Text
	result.IsError = wire.IsError
	if !wire.IsError {
		err = json.Unmarshal(wire.StructuredContent, &result)
	}
	return result, err
}

// Begin calls a tool and does not wait.
func (c *Client) Begin(tool string, args Args) Pending {
	return c.Request("tools/call", Args{"name": tool, "arguments": args})
}

// Call calls a tool, which must succeed.
func (c *Client) Call(tool string, args Args) Result {
	c.env.T.Helper()
	result := c.Begin(tool, args).Result()
	if result.IsError {
		c.env.T.Fatalf("%s failed: %s", tool, result.Text)
	}
	return result
}

// Refused calls a tool, which must fail with an error that mentions each of the given texts.
func (c *Client) Refused(tool string, args Args, mentions ...string) {
	c.env.T.Helper()
	result := c.Begin(tool, args).Result()
	for _, text := range append(mentions, "") {
		if !result.IsError || !strings.Contains(result.Text, text) {
			c.env.T.Fatalf("%s should fail and mention %q, but returned: %s", tool, text, result.Text)
		}
	}
}

// Send sends a message.
func (c *Client) Send(to, text string) Result {
	c.env.T.Helper()
	return c.Call("send", Args{"to": to, "text": text})
}
