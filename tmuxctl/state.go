package tmuxctl

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// What this package knows is kept in user options, so it ends with what it describes.
const (
	// Of the session.
	revisionOption   = "@earshot-revision" // changes with each pane that is started, moved or closed
	keysOption       = "@earshot-keys"     // the status line's hint about keys
	hintOption       = "@earshot-hint"
	shortHintOption  = "@earshot-short-hint"
	bannerLeftOption = "@earshot-banner-left" // set if status-left shows the banner
	viewOption       = "@earshot-view-of"     // in a view, the id of the original

	tiledOption = "@earshot-tiled" // of a window that takes more panes

	// Of a pane.
	tagOption      = "@earshot-pane"  // its key
	startOption    = "@earshot-start" // tells a caller that it started the program
	endedOption    = "@earshot-ended" // the pid of a program that called KeepOwnPane
	titleOption    = "@earshot-title"
	colourOption   = "@earshot-colour"
	overviewOption = "@earshot-overview"
	alertOption    = "@earshot-alert" // these three are its Banner
	busyOption     = "@earshot-busy"
	pendingOption  = "@earshot-pending"
)

// state is the session at one moment. It has no panes if the session does not exist.
type state struct {
	revision string
	attached bool
	// wasAttached says that a terminal has ever shown it.
	wasAttached bool
	panes       []paneState
}

type paneState struct {
	id, window  string
	tag         string // empty if this package did not make the pane
	startID     string
	dead        bool
	placeholder bool
	overview    bool
	// These three describe its window.
	tiled, zoomed, current bool
}

// hasEnded is a format that is true for a pane whose program has ended, or has said that it is about to.
const hasEnded = "#{||:#{pane_dead},#{==:#{" + endedOption + "},#{pane_pid}}}"

// stateFields are what readState asks of each pane, in the order that it reads them.
var stateFields = []string{
	"#{pane_id}",
	"#{window_id}",
	"#{" + tagOption + "}",
	"#{" + startOption + "}",
	hasEnded,
	"#{m:*" + placeholderName + ",#{pane_start_command}}",
	"#{" + tiledOption + "}",
	"#{window_zoomed_flag}",
	"#{window_active}",
	"#{session_attached}",
	"#{" + revisionOption + "}",
	"#{" + overviewOption + "}",
	"#{session_last_attached}",
}

func (s Session) readState(ctx context.Context) (state, error) {
	out, err := s.run(ctx, command{"list-panes", "-s", "-t", s.target(), "-F", strings.Join(stateFields, ",")})
	var now state
	for line := range strings.FieldsSeq(out) {
		fields := strings.Split(line, ",")
		if len(fields) != len(stateFields) {
			continue // a hook's output
		}
		now.panes = append(now.panes, paneState{
			id:          fields[0],
			window:      fields[1],
			tag:         fields[2],
			startID:     fields[3],
			dead:        fields[4] == "1",
			placeholder: fields[5] == "1" && fields[2] == "",
			tiled:       fields[6] == "1",
			zoomed:      fields[7] == "1",
			current:     fields[8] == "1",
			overview:    fields[11] == "1",
		})
		now.attached = fields[9] != "0"
		now.wasAttached = fields[12] != ""
		now.revision = fields[10]
	}
	// With a list in hand, an error can only be a hook's.
	if len(now.panes) > 0 || meansNoSession(err) {
		return now, nil
	}
	return now, err
}

func meansNoSession(err error) bool {
	refused, _ := errors.AsType[refusal](err)
	phrases := []string{"can't find", "no current target", "no server running", "server exited", "No such file"}
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(string(refused), phrase) })
}

// tag is the form in which a key is stored, safe in any tmux format.
func tag(key string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(key))) }

func (st state) find(key string) (paneState, bool) {
	want := tag(key)
	return st.first(func(p paneState) bool { return p.tag == want })
}

func (st state) isRunning(pane Pane) bool {
	existing, found := st.find(pane.Key)
	return found && !existing.dead
}

// room returns a pane of the first tiled window that is not full.
func (st state) room() (paneState, bool) {
	return st.first(func(p paneState) bool { return p.tiled && st.count(p.window) < panesPerWindow })
}

func (st state) placeholder() (paneState, bool) {
	return st.first(func(p paneState) bool { return p.placeholder })
}

func (st state) firstTiled() (paneState, bool) {
	return st.first(func(p paneState) bool { return p.tiled && p.tag != "" })
}

// hasOwnPane leaves out an overview, on which a session is not meant to open.
func (st state) hasOwnPane() bool {
	return slices.ContainsFunc(st.panes, func(p paneState) bool { return p.tag != "" && !p.overview })
}

func (st state) showsOverview() bool {
	return slices.ContainsFunc(st.panes, func(p paneState) bool { return p.current && p.overview })
}

// isFitToOpenOn reports whether the current window is one that this package made, and not one program's that somebody has gone to.
func (st state) isFitToOpenOn() bool {
	return slices.ContainsFunc(st.panes, func(p paneState) bool {
		return p.current && p.tag != "" && (p.tiled || p.overview || !st.wasAttached)
	})
}

func (st state) first(match func(paneState) bool) (paneState, bool) {
	i := slices.IndexFunc(st.panes, match)
	if i < 0 {
		return paneState{}, false
	}
	return st.panes[i], true
}

func (st state) panesOf(window string) []paneState {
	return slices.DeleteFunc(slices.Clone(st.panes), func(p paneState) bool { return p.window != window })
}

func (st state) count(window string) int { return len(st.panesOf(window)) }
