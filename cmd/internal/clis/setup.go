package clis

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"earshot/cmd/internal/refusal"
)

// MessagingTools may run without approval, so that a woken agent never stops
// at a prompt. ask is missing on purpose: it spends money and starts programs.
var MessagingTools = []string{"join", "send", "messages", "ack", "history", "agents", "attach_info", "health", "emit_change_ping", "get_latest_pings"}

const cannotWake = "Mail cannot wake it: tell it to listen for messages."

// A Setup registers earshot with agent CLIs, or takes it out again.
type Setup struct {
	Binary string // earshot's absolute path
	DryRun bool
	Remove bool
	Out    io.Writer // is told what changed
}

// Run sets up the named CLIs, or else all that are installed. One CLI's
// failure does not stop the others.
func (s Setup) Run(ctx context.Context, wanted []string) error {
	if _, err := os.UserHomeDir(); err != nil {
		return fmt.Errorf("the CLIs' settings are in your home folder, but %w", err)
	}
	var chosen []*cli
	for _, name := range wanted {
		c := lookup(name)
		if c == nil {
			return refusal.Errorf("%.40q is no CLI that earshot knows; choose from %s, or give any MCP client the command `%s mcp`", name, strings.Join(Names(), ", "), s.Binary)
		}
		chosen = append(chosen, c)
	}
	for _, c := range supported {
		// Removal also visits the settings that an uninstalled CLI left.
		if _, err := c.program(); len(wanted) == 0 && (err == nil || s.Remove || os.Getenv(c.variable()) != "") {
			chosen = append(chosen, c)
		}
	}
	if len(chosen) == 0 {
		return fmt.Errorf("none of %s is on the PATH; install one, or give any MCP client the command `%s mcp`", strings.Join(Names(), ", "), s.Binary)
	}
	var failures []error
	for _, c := range chosen {
		in := &installer{Setup: s, ctx: ctx, cli: c}
		_, missing := c.program()
		err := missing
		if missing == nil || s.Remove {
			err = c.register(in)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", c.title, err))
		} else if !in.changed && missing == nil {
			in.report = slices.Insert(in.report, 0, "nothing to change")
		}
		if len(in.report) > 0 {
			fmt.Fprintf(s.Out, "%s\n  %s\n", c.title, strings.Join(in.report, "\n  "))
		}
	}
	return errors.Join(failures...)
}
