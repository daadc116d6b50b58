package tmuxctl

import (
	"context"
	"slices"
	"strings"
)

// Live returns those of the keys whose panes still run a command that matches a glob. The glob, which
// must hold none of , } or #, tells the program from one that the user has respawned the pane with.
func (s Session) Live(ctx context.Context, glob string, keys []string) ([]string, error) {
	live, err := s.livePanes(ctx, glob)
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return live[tag(key)] == "" }), err
}

// livePanes maps tags to pane ids. It looks at the whole server, since the user may have moved a pane or renamed its session.
func (s Session) livePanes(ctx context.Context, glob string) (map[string]string, error) {
	out, err := s.run(ctx, command{"list-panes", "-a", "-F", "#{?" + runs(glob) + ",#{" + tagOption + "}=#{pane_id},}"})
	if err != nil && out == "" && !meansNoSession(err) {
		return nil, err
	}
	live := map[string]string{}
	for line := range strings.FieldsSeq(out) {
		tag, id, _ := strings.Cut(line, "=")
		live[tag] = id
	}
	return live, nil
}

// runs is a format that is true for a pane whose program matches a glob and has not ended.
func runs(glob string) string {
	return when(hasEnded, "0", "#{m:"+glob+",#{pane_start_command}}")
}

// Terminate sends SIGTERM to the program of a pane, if [Session.Live] would list it.
// The server sends the signal, since its pids may mean nothing to this process.
func (s Session) Terminate(ctx context.Context, glob, key string) error {
	live, err := s.livePanes(ctx, glob)
	id, found := live[tag(key)]
	if !found {
		return err
	}
	_, err = s.run(ctx, command{"run-shell", "-t", id, "#{?" + runs(glob) + ",kill #{pane_pid} 2>/dev/null;,} true"})
	if meansNoSession(err) {
		return nil // it has ended meanwhile
	}
	return err
}

// RemoveDead is [Session.Remove] for a pane whose program has ended. It leaves any other.
func (s Session) RemoveDead(ctx context.Context, key string) (wasDead bool, err error) {
	now, err := s.readState(ctx)
	if pane, found := now.find(key); !found || !pane.dead {
		return false, err
	}
	return true, s.Remove(ctx, key)
}

// Text returns what a pane shows and the last lines that have scrolled out of it, with no line wrapped.
func (s Session) Text(ctx context.Context, key string) (string, error) {
	location, err := s.Locate(ctx, key)
	if err != nil {
		return "", err
	}
	return s.run(ctx, command{"capture-pane", "-p", "-J", "-S", "-50", "-t", location.Pane})
}
