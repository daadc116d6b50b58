package tools

import (
	"cmp"
	"context"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/refusal"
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
	Bell clis.Client
}

// A Client is one connected agent.
type Client struct {
	server    *Server
	session   *mesh.Session
	wanted    mesh.Request
	stateless bool
	autoName  bool

	mu       sync.Mutex
	bell     clis.Client
	identity mesh.Identity
	route    mesh.Route
}

// NewClient returns a client that has no name yet. Call Leave when it is gone.
func (s *Server) NewClient(options ClientOptions) *Client {
	return &Client{
		server:    s,
		session:   s.Mesh.NewSession(options.Identity),
		wanted:    options.Wanted,
		stateless: options.Stateless,
		autoName:  options.AutoName,
		bell:      options.Bell,
		identity:  options.Identity,
	}
}

// errUseInitialize answers server/discover as a server of the older protocol would.
var errUseInitialize = &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "use initialize"}

// Handshake returns middleware that learns who the client is. If needsSession
// holds for its CLI, the client is steered from the stateless protocol to initialize.
func (c *Client) Handshake(needsSession func(clis.Behavior) bool) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			switch request := request.(type) {
			case *mcp.ServerRequest[*mcp.DiscoverParams]:
				info := request.ClientInfo()
				if needsSession(clis.BehaviorOf(nameOf(info))) {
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
			return next(ctx, method, request)
		}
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
	c.bell.Name = cmp.Or(c.bell.Name, nameOf(info))
	c.bell.Meta = meta
	host := clis.Identify(c.bell)
	isNewSession := host.Resume != "" && host.Resume != c.identity.Resume

	if c.bell.Name != "" {
		c.identity.CLI = cmp.Or(c.identity.CLI, host.CLI, mesh.NameLike(c.bell.Name))
	}
	c.identity.Resume = cmp.Or(host.Resume, c.identity.Resume)
	c.session.Identify(c.identity)

	// A bell stays with its session, whoever else makes a call.
	if isNewSession || c.route.Ring == nil && c.route.Why != host.Route.Why {
		c.route = host.Route
		c.session.SetRoute(c.route)
	}
	if isNewSession && c.wanted.Name == "" {
		c.rejoin()
	}
}

// rejoin takes back the name of a resumed session.
func (c *Client) rejoin() {
	rejoined := c.session.Rejoin()
	if rejoined {
		c.server.Panes.Show(c.session.Name())
	}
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

// AutoNamed reports whether the client runs under EARSHOT_AUTO_NAME.
func (c *Client) AutoNamed() bool { return c.autoName }

// Name returns the client's name, or "" while it has none.
func (c *Client) Name() string { return c.session.Name() }

// nameOrDefault is the client's name or, while it has none, the one that it would ask for.
func (c *Client) nameOrDefault() string {
	cli, err := mesh.ParseAgent(c.currentIdentity().CLI)
	if err != nil {
		cli = "agent"
	}
	return cmp.Or(c.Name(), c.wanted.Name, cli)
}

// JoinAsWanted takes the name that the client was started with, if there is one and its set has names.
func (c *Client) JoinAsWanted() error {
	if c.wanted.Name == "" || !c.server.Set.Joins() {
		return nil
	}
	return c.ensureJoined()
}

// ensureJoined gives a name to a client that has none.
func (c *Client) ensureJoined() error {
	if c.Name() != "" {
		return nil
	}
	return c.Join(mesh.Request{Name: c.nameOrDefault(), OrNumbered: true})
}

// Join gives the client a name, and a pane.
func (c *Client) Join(request mesh.Request) error {
	name, err := mesh.ParseAgent(request.Name)
	if err != nil {
		return err
	}
	if c.stateless && name != c.wanted.Name {
		return refusal.Errorf("this connection has no session, so its name comes from its URL: ask the user to set name=%s in the query of earshot's URL", name)
	}
	request.About = cmp.Or(request.About, c.wanted.About)
	if err := c.session.Join(request); err != nil {
		return err
	}
	c.server.Panes.Show(c.Name())
	return nil
}

// Leave gives up the client's name, which ends its waits. It can join again.
func (c *Client) Leave() { c.session.Close() }
