package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/refusal"
	"earshot/cmd/internal/report"
	"earshot/mesh/view"
)

func (a *app) historyCommand() *cobra.Command {
	var query view.Query
	var id string
	var offset count
	command := &cobra.Command{
		Use:   "history [NAME]",
		Short: "Print past messages of one agent or of all, without marking any as read",
		Long:  "Print past messages of one agent or of all, without marking any as read.\nThe newest is printed last, next to your prompt; with --json it comes first.",
		Example: `  earshot history codex --limit 10
  earshot history --search "logo"`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeName,
		RunE: a.action(func(_ context.Context, args []string) error {
			if id != "" {
				return a.printOne(id, int(offset))
			}
			if offset > 0 {
				return refusal.Errorf("--offset is a place in one message's text: add --id, or page with --before")
			}
			query.Agent = cmp.Or(optional(args), query.Agent)
			return a.printHistory(query)
		}),
	}
	flags := command.Flags()
	flags.StringVar(&query.Agent, "agent", "", "the same as NAME")
	flags.Var((*count)(&query.Limit), "limit", "print at most this many (default 50)")
	flags.StringVar(&query.Before, "before", "", "go on from an earlier page's `cursor`, or from a message's id")
	flags.StringVar(&query.Thread, "thread", "", "only the exchange that this `id` belongs to")
	flags.StringVar(&query.Search, "search", "", "only messages that contain this `text`, in any letter case")
	flags.Var((*moment)(&query.Since), "since", "only messages from this time on: "+momentHelp)
	flags.BoolVar(&query.WithAsks, "asks", false, "also the prompts and answers of ask")
	flags.StringVar(&id, "id", "", "only the message with this `id`")
	flags.Var(&offset, "offset", "with --id, start at this byte of the text")
	_ = flags.MarkHidden("agent")
	return command
}

func (a *app) printOne(id string, offset int) error {
	history, err := report.Lookup(a.mesh, id, offset, currentProject())
	if err != nil {
		return err
	}
	return a.show(history, func(out *strings.Builder) { out.WriteString(a.formatEntry(history.History[0].Entry)) })
}

func (a *app) printHistory(query view.Query) error {
	unlisted := make(chan []string, 1)
	go func() { unlisted <- a.unlisted(query) }() // meanwhile, since both may read every log whole
	page, err := a.historyWithoutLongTexts(query)
	if err != nil {
		return err
	}
	for _, reason := range page.Skipped {
		a.remark("One log is left out: %s", reason)
	}
	if page.NextBefore != "" {
		a.remark("Older messages: add --before %s", page.NextBefore)
	} else if len(page.Entries) == 0 {
		a.remark("No messages.")
	}
	if !a.json {
		slices.Reverse(page.Entries)
	}

	out := bufio.NewWriterSize(os.Stdout, 64<<10) // Flush reports any failure
	list := jsonList{key: "history"}
	for _, entry := range page.Entries {
		if entry.Text == "" {
			whole, err := a.mesh.View().Lookup(entry.ID, 0)
			if err != nil {
				return err
			}
			entry.Text = whole.Text
		}
		entry.Message = entry.SeenFrom(currentProject())
		if a.json {
			_, _ = out.Write(list.add(entry))
		} else {
			_, _ = out.WriteString(a.formatEntry(entry))
		}
	}
	if a.json {
		_, _ = out.Write(list.end(historyEnd{NextBefore: page.NextBefore, Skipped: page.Skipped}))
	}
	if err := out.Flush(); err != nil {
		return fmt.Errorf("cannot print the result: %w", err)
	}
	if page.NextBefore == "" {
		a.warnOfUnlisted(<-unlisted)
	}
	return nil
}

// unlisted returns the ids of what a search of all the mail matches and cannot show.
func (a *app) unlisted(query view.Query) []string {
	if query.Search == "" || query.Agent != "" || query.Thread != "" {
		return nil
	}
	ids, _ := a.mesh.Unlisted(query.Search, query.WithAsks) // the search names any log that cannot be read
	return ids
}

// warnOfUnlisted follows the last page of a search, by which people find what to redact.
func (a *app) warnOfUnlisted(ids []string) {
	if len(ids) == 0 {
		return
	}
	const most = 20
	list := strings.Join(ids[:min(len(ids), most)], " ")
	if len(ids) > most {
		list += fmt.Sprintf(" and %d more", len(ids)-most)
	}
	a.warn("the text is also in asks, pings, damaged lines or rotated logs, with the ids " + list)
}

// historyEnd has the fields of report.History that follow its entries.
type historyEnd struct {
	NextBefore string   `json:"next_before,omitempty"`
	Skipped    []string `json:"skipped,omitempty"`
}

// historyWithoutLongTexts reads a page in parts. Past the first part it drops
// each long text, to be read again when it is printed, so that any page fits in memory.
func (a *app) historyWithoutLongTexts(query view.Query) (view.Page, error) {
	const (
		longText  = 16 << 10
		partBytes = 16 << 20 // of long texts
	)
	var whole view.Page
	query.Limit = cmp.Or(query.Limit, view.DefaultHistory)
	for {
		held := 0
		query.Fits = func(entry view.Entry) bool {
			if len(entry.Text) > longText {
				held += len(entry.Text)
			}
			return held < partBytes
		}
		part, err := a.mesh.View().History(query)
		if err != nil {
			return view.Page{}, err
		}
		isFirst := whole.Entries == nil
		for _, entry := range part.Entries {
			if !isFirst && len(entry.Text) > longText {
				entry.Text = ""
			}
			whole.Entries = append(whole.Entries, entry)
		}
		whole.NextBefore = part.NextBefore
		whole.Skipped = part.Skipped
		query.Before = part.NextBefore
		query.Limit -= len(part.Entries)
		if query.Limit == 0 || part.NextBefore == "" || len(part.Entries) == 0 {
			return whole, nil
		}
	}
}

func (a *app) formatEntry(entry view.Entry) string {
	note := ""
	if len(entry.UnreadBy) > 0 {
		note = "unread by " + strings.Join(entry.UnreadBy, ", ")
	}
	return a.printer.Entry(entry, note)
}
