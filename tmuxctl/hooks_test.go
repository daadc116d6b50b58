//go:build unix

package tmuxctl

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
)

// hookedCommands are those that this package sends and that tmux has a hook for.
var hookedCommands = strings.Fields(`new-session new-window split-window list-panes set-option set-hook
	select-pane select-layout select-window rename-window display-message kill-pane list-keys`)

// withUsersServer starts the server with a session of the user's, as their settings would.
func withUsersServer(t *testing.T, s Session, settings ...command) {
	t.Helper()
	ask(t, s, "new-session", "-d", "-s", "work", "sleep", "600")
	for _, setting := range settings {
		_, _ = s.run(t.Context(), setting) // an earlier hook may fail
	}
}

func TestNoHookChangesWhichPanesThereAre(t *testing.T) {
	for name, hook := range map[string]string{
		"fails":  "select-window -t nowhere",
		"blocks": "run-shell -d 0.05",
		"prints": "display-message -p 'a,b started'",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			var hooks []command
			for _, hooked := range hookedCommands {
				hooks = append(hooks, command{"set-hook", "-g", "after-" + hooked, hook})
			}
			withUsersServer(t, s, hooks...)

			names := strings.Fields("a b c d")
			starts := make([]error, len(names))
			var callers sync.WaitGroup
			for i, name := range names {
				callers.Go(func() {
					if err := s.Ensure(t.Context(), sleeper(name), sleeper("a")); err != nil {
						t.Error(err)
					}
					starts[i] = s.Start(t.Context(), sleeper("cli"))
				})
			}
			callers.Wait()
			starts = slices.DeleteFunc(starts, func(err error) bool { return errors.Is(err, ErrRunning) })
			expect(t, starts, nil)
			must(t, s.Remove(t.Context(), "d"))

			_, _ = s.run(t.Context(), command{"set-hook", "-gu", "after-list-panes"})
			expect(t, slices.Sorted(slices.Values(list(t, s, "#{pane_title}"))), "a", "b", "c", "cli")
		})
	}
}

func TestPanesThatHooksAddAreNotTakenForOurs(t *testing.T) {
	s := newSession(t)
	withUsersServer(t, s,
		command{"set-hook", "-g", "after-new-session", "split-window -b sleep 601; new-window sleep 601"},
		command{"set-hook", "-g", "after-new-window", "split-window sleep 601"},
		command{"set-hook", "-g", "after-split-window", "split-window -f sleep 601"})
	must(t, s.Ensure(t.Context(), sleeper("a"), sleeper("b")))
	must(t, s.Start(t.Context(), sleeper("cli")))
	got := list(t, s, "#{?"+tagOption+",#{pane_title},theirs} #{pane_start_command}")
	expect(t, slices.Sorted(slices.Values(got)), "a sleep 600", "b sleep 600", "cli sleep 600", "theirs sleep 601", "theirs sleep 601")
	eventually(t, "the current window is named after its panes", func() bool {
		return ask(t, s, "display-message", "-p", "-t", s.target(), "#W") == "✉ a b"
	})
	expect(t, []string{ask(t, s, "show-hooks", "-t", s.target())}, "")
}

func TestKeysAreTheUsersOwn(t *testing.T) {
	for want, settings := range map[Keys][]command{
		{Detach: "Ctrl-B d", ListWindows: "Ctrl-B w"}: nil,
		{Detach: "Ctrl-Space D", ListWindows: `Ctrl-Space "`}: {
			{"set-option", "-g", "prefix", "C-Space"},
			{"unbind-key", "d"}, {"bind-key", "D", "detach"},
			{"unbind-key", "w"}, {"bind-key", `"`, "choose-window"},
		},
		{Detach: "` d", ListWindows: "` w"}: {{"set-option", "-g", "prefix", "None"}, {"set-option", "-g", "prefix2", "`"}},
		{Detach: "Alt-q"}:                   {{"set-option", "-g", "prefix", "None"}, {"bind-key", "-n", "M-q", "detach"}},
	} {
		t.Run(want.Detach, func(t *testing.T) {
			s := newSession(t)
			withUsersServer(t, s, settings...)
			must(t, s.Ensure(t.Context(), sleeper("a")))
			expect(t, []Keys{s.Keys(t.Context())}, want)
		})
	}
}

func TestNoStartStartsNoServer(t *testing.T) {
	s := newSession(t)
	s.NoStart = true
	if err := s.Ensure(t.Context(), sleeper("a")); err == nil {
		t.Fatal("a pane was started")
	}
	s.NoStart = false
	withUsersServer(t, s)
	s.NoStart = true
	must(t, s.Ensure(t.Context(), sleeper("a")))
}
