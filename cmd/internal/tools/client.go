package tools

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/control"
	"earshot/cmd/internal/host"
	"earshot/mesh"
)

// ClientOptions are what a transport knows of a client before it has spoken.
type ClientOptions struct {
	// Wanted is the name that it takes without a join. If empty, it is called after its CLI.
	Wanted   mesh.Request
	Identity mesh.Identity
	// Stateless is set if nothing but the wanted name ties its requests together.
	Stateless bool
	// AutoName gives an interactive session of a known CLI a name without a join, and makes names last.
	AutoName bool
	// Bell is what the transport offers for waking it. The zero value offers nothing.
	Bell host.Client
	// AwaitMarks returns once the mail of any result that the client may have seen is marked.
	// A transport that has hooks gives it, so that the end of a turn is not taken in before that turn's fetch.
	AwaitMarks func()
	// Block lets other calls pass a hook's, and returns a context that ends with the client's input. Such a transport gives it too.
	Block func(*mcp.CallToolRequest) context.Context
}

// A Client is one connected agent.
type Client struct {
	server  *Server
	session *mesh.Session
	// options never change. What is learnt later goes into bell and identity.
	options ClientOptions

	// following counts the goroutines that watch the CLI, which end with open.
	following sync.WaitGroup
	open      context.Context
	close     context.CancelFunc
	listening sync.Once

	mu       sync.Mutex
	bell     host.Client
	identity mesh.Identity
	host     host.Host
	route    mesh.Route
	lastBell string
	// isShown is the host's, once its screen is followed.
	isShown  func() bool
	turn     turnOrigin
	launched launched
	// hookEvents counts those that were taken in.
	hookEvents int
	// toldDialog is the last that a hook described.
	toldDialog *control.Dialog
	// subagentDialogs has the ids of those that are open.
	subagentDialogs []string
	// These are the names that the agent was last told, in a result and by a hook.
	nameInResult, nameInContext string
}

// NewClient returns a client that has no name yet. Call Leave when it is gone.
func (s *Server) NewClient(options ClientOptions) *Client {
	open, cancel := context.WithCancel(context.Background())
	options.Bell.Open = open
	c := &Client{
		open:     open,
		close:    cancel,
		server:   s,
		session:  s.Mesh.NewSession(options.Identity),
		options:  options,
		bell:     options.Bell,
		identity: options.Identity,
	}
	c.bell.NoteSubagentDialog = c.noteSubagentDialog
	return c
}

// errUseInitialize answers server/discover as a server of the older protocol would.
var errUseInitialize = &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "use initialize"}

// Handshake returns middleware that learns who the client is. If needsSession
// holds for its CLI, the client is steered from the stateless protocol to initialize.
func (c *Client) Handshake(needsSession func(host.Behavior) bool) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			switch request := request.(type) {
			case *mcp.ServerRequest[*mcp.DiscoverParams]:
				info := request.ClientInfo()
				if needsSession(clis.Hosts.BehaviorOf(nameOf(info))) {
					return nil, errUseInitialize
				}
				c.learn(info, nil)
			case *mcp.ServerRequest[*mcp.InitializeParams]:
				if request.Params != nil {
					c.learn(request.Params.ClientInfo, nil)
				}
			case *mcp.ListToolsRequest:
				c.learn(request.ClientInfo(), nil)
			}
			result, err := next(ctx, method, request)
			if err == nil {
				c.fitInstructions(result)
			}
			return result, err
		}
	}
}

// fitInstructions spares an agent that has a name, or will be given one, the advice to join. It may add a role.
func (c *Client) fitInstructions(result mcp.Result) {
	var text *string
	switch result := result.(type) {
	case *mcp.InitializeResult:
		text = &result.Instructions
	case *mcp.DiscoverResult:
		text = &result.Instructions
	default:
		return
	}
	name := c.Name()
	switch {
	case name != "":
		*text = strings.Replace(*text, joinFirst, aboutName(name), 1)
	case c.options.AutoName && c.currentHost().CLI != "":
		*text = strings.Replace(*text, joinFirst, needNotJoin, 1)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if role := c.roleForInstructions(); role != "" {
		*text += "\n\n" + role
	}
}

func nameOf(info *mcp.Implementation) string {
	if info == nil {
		return ""
	}
	return info.Name
}

// learn takes in what the handshake, and then each call, reveals about the client.
func (c *Client) learn(info *mcp.Implementation, meta mcp.Meta) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.learnLocked(info, meta)
}

func (c *Client) learnLocked(info *mcp.Implementation, meta mcp.Meta) {
	isFirstWord := c.bell.Name == ""
	c.bell.Name = cmp.Or(c.bell.Name, nameOf(info))
	c.bell.Meta = meta
	found := clis.Hosts.Identify(c.bell)
	isNewSession := found.Resume != "" && found.Resume != c.identity.Resume

	if c.bell.Name != "" {
		c.identity.CLI = cmp.Or(c.identity.CLI, found.CLI, mesh.NameLike(c.bell.Name))
	}
	c.identity.Resume = cmp.Or(found.Resume, c.identity.Resume)
	if found.Interactive {
		c.identity.Host = cmp.Or(found.Process, c.identity.Host)
	}
	if isFirstWord && c.bell.Parent {
		c.identity.Terminal = clis.Hosts.ParentTerminal()
	}
	if found.Interactive {
		c.listening.Do(c.listenToPerson)
	}
	c.identity.Terminal = cmp.Or(found.Terminal, c.identity.Terminal)
	c.session.Identify(c.identity)

	// A bell stays with its session, whoever else makes a call.
	if isNewSession || c.route.Ring == nil && c.route.Why != found.Route.Why {
		c.route = c.noting(found.Route)
		c.session.SetRoute(c.route)
		c.bell.SessionWithBell = ""
		if c.route.Ring != nil {
			c.bell.SessionWithBell = found.Resume
		}
		c.server.Log.Debug().Str("agent", c.session.Name()).Bool("bell", c.route.Ring != nil).Msg(c.route.Why)
	}
	if isFirstWord || isNewSession {
		c.host = found
		c.nameSession()
	}
	if isFirstWord {
		c.beginObserving()
	}
	c.followScreen(found)
}

// beginObserving makes up for the hook at a CLI's launch, which runs before its server does.
func (c *Client) beginObserving() {
	if c.host.Interactive && clis.Hosts.HookProblem(c.bell.Name) == "" {
		c.session.Observe(mesh.Sign{Kind: mesh.SessionStarted})
	}
	for _, source := range c.host.Events {
		c.followEvents(source)
	}
}

func (c *Client) currentHost() host.Host {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.host
}

// clientName is what the client calls itself in MCP.
func (c *Client) clientName() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bell.Name
}

func (c *Client) currentIdentity() mesh.Identity {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.identity
}

// SetProject follows a stateless client, each of whose requests names its project.
func (c *Client) SetProject(project mesh.Project) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.identity.Project = project
	c.session.Identify(c.identity)
}

// Leave gives up the client's name, which ends its waits. It can join again.
func (c *Client) Leave() { c.session.Close() }

// Close is Leave for good. A client whose CLI started this process needs it, to stop watching that CLI.
func (c *Client) Close() {
	c.close()
	c.following.Wait()
	c.Leave()
}
