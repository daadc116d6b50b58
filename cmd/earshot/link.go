package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/link"
	"earshot/cmd/internal/refusal"
	"earshot/mesh"
	"earshot/mesh/view"
)

// A credentialFlag is named as in the nats command, and so is its variable.
type credentialFlag struct {
	value    *string
	name     string
	variable string
	usage    string
}

func credentialFlags(c *link.Credentials) []credentialFlag {
	return []credentialFlag{
		{value: &c.Token, name: "token", variable: "NATS_TOKEN", usage: "the server's `token`"},
		{value: &c.User, name: "user", variable: "NATS_USER", usage: "a user's `name`"},
		{value: &c.Password, name: "password", variable: "NATS_PASSWORD", usage: "that user's `password`"},
		{value: &c.Creds, name: "creds", variable: "NATS_CREDS", usage: "a credentials `file`"},
		{value: &c.NKey, name: "nkey", variable: "NATS_NKEY", usage: "an NKey seed `file`"},
		{value: &c.CA, name: "tlsca", variable: "NATS_CA", usage: "the `file` of the authority that signed the server's certificate"},
		{value: &c.Cert, name: "tlscert", variable: "NATS_CERT", usage: "a client certificate's `file`"},
		{value: &c.Key, name: "tlskey", variable: "NATS_KEY", usage: "the `file` of its key"},
	}
}

func (a *app) linkCommand() *cobra.Command {
	var options link.Options
	command := &cobra.Command{
		Use:   "link URL",
		Short: "Join the agents of other machines, through a NATS server",
		Long: "Join the agents of other machines, through a NATS server with JetStream.\n" +
			"It runs until it is stopped. URL may list a cluster's servers, with commas, and defaults to $NATS_URL.",
		Example: `  export NATS_TOKEN=...                 # one long secret, on each machine
  nats-server -js --auth "$NATS_TOKEN"  # on one machine
  earshot link nats://buildbox:4222     # on each machine`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := command.Flags()
	flags.StringVar(&options.Machine, "machine", "", "this machine's `name`, which is remembered (default its host name)")
	flags.StringVar(&options.Mesh, "mesh", "", "the `name` of this set of machines, if several share a server; it is remembered (default \"default\")")
	flags.IntVar(&options.Replicas, "replicas", 0, "`copies` of the mail that a cluster keeps, set by the first machine to link (default 3 if the servers can, else 1)")
	for _, flag := range credentialFlags(&options.Credentials) {
		// The variable's value is not the flag's default, because --help would print it.
		flags.StringVar(flag.value, flag.name, "", flag.usage+" (default $"+flag.variable+")")
	}
	flags.BoolVar(&options.TLSFirst, "tlsfirst", false, "begin TLS before the server's greeting")
	flags.SortFlags = false

	command.RunE = a.action(func(ctx context.Context, args []string) error {
		options.URL = cmp.Or(optional(args), setting("NATS_URL"))
		if options.URL == "" {
			return refusal.Errorf("say which NATS server to use, as in `earshot link nats://host:4222`")
		}
		if options.Replicas < 0 || options.Replicas > 5 {
			return refusal.Errorf("--replicas is out of range: give 1 to 5")
		}
		if err := completeCredentials(&options.Credentials); err != nil {
			return err
		}
		options.Log = a.log
		options.Show = a.showLinked
		return link.Run(interruptible(ctx), a.mesh, options)
	})
	return command
}

// completeCredentials fills in what the flags left out from the variables, and expands the paths.
func completeCredentials(c *link.Credentials) error {
	for _, flag := range credentialFlags(c) {
		*flag.value = cmp.Or(*flag.value, setting(flag.variable))
	}
	// The nats command takes a user without a password for a token.
	if c.Password == "" && c.Token == "" {
		c.Token = c.User
		c.User = ""
	}
	for _, file := range []*string{&c.Creds, &c.NKey, &c.CA, &c.Cert, &c.Key} {
		path, err := expandPath(*file)
		if err != nil {
			return err
		}
		*file = path
	}
	return nil
}

// showLinked opens panes for what came over the link, but no departed agent's for a broadcast.
func (a *app) showLinked(names ...string) {
	staysClosed := func(name string) bool {
		if !a.panes.Closes(name) {
			return false
		}
		last, _ := a.mesh.View().History(view.Query{Agent: name, Limit: 1}) // an unreadable log has nothing to show
		return len(last.Entries) == 0 || mesh.IsBroadcast(last.Entries[0].To)
	}
	a.panes.Show(slices.DeleteFunc(slices.Clone(names), staysClosed)...)
}
