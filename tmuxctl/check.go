package tmuxctl

import (
	"context"
	"errors"
	"regexp"
)

// ErrExitsUnattached is returned when the user's settings would end the server, and its panes, at once.
var ErrExitsUnattached = errors.New("tmux has exit-unattached on, and nobody is attached")

// askIfExitsUnattached prints that option, and how many clients each session has.
var askIfExitsUnattached = command{"display-message", "-p", "exit-unattached=#{exit-unattached} clients=#{S:#{session_attached}}."}

func exitsUnattached(answer string) bool {
	return regexp.MustCompile(`exit-unattached=1 clients=0*\.`).MatchString(answer)
}

// Check returns an error if the server could not keep a pane open. Only a server
// knows the user's settings, so Check starts one if none runs. Having no session, that ends again.
func (s Session) Check(ctx context.Context) error {
	var err error
	for range 2 { // the first may meet a server on its way out
		var out string
		out, err = s.run(ctx, command{"start-server"}, askIfExitsUnattached)
		if exitsUnattached(out) {
			return ErrExitsUnattached
		}
		if out != "" {
			return nil
		}
	}
	return err
}
