package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func (a *app) redactCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "redact ID...",
		Short: "Overwrite the text of messages, such as one that holds a secret",
		Long: "Overwrite the text of messages or pings in every log of earshot's folder, and in open panes and pages.\n" +
			"They then read [redacted]. This cannot be undone. If it is cut short, run it again.",
		Example: `  earshot history --search sk-live
  earshot redact 01KDB3V9QH00F8Z6T2M4X7C5NW`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(a.redact),
	}
}

func (a *app) redact(_ context.Context, ids []string) error {
	result, err := a.mesh.Redact(ids)
	if len(result.Files) == 0 {
		return err
	}
	printErr := a.show(result, func(out *strings.Builder) {
		fmt.Fprintf(out, "redacted %s in %s\n", plural(len(result.IDs), "message"), plural(len(result.Files), "file"))
	})
	for _, path := range result.Compressed {
		a.warn(path + " is compressed, and was not searched: unpack it and redact again, or delete it")
	}
	a.warn("quotations in other messages, the CLIs' transcripts, backups and linked machines may keep copies. " +
		"`earshot history --search TEXT` finds quotations. Replace a key that has leaked")
	return errors.Join(err, printErr)
}

// plural counts a noun that takes an s.
func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
