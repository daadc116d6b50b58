package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"earshot/cmd/internal/control"
)

// Privileged calls one of the plugin's functions that are only for the person. The bridge's token can be read,
// so the plugin also asks for proof of write access to the private state, as package control does. The result may be nil.
func (b Bridge) Privileged(ctx context.Context, function string, args, result any) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conn, err := b.request(ctx, struct {
		Token    string `json:"token"`
		Function string `json:"privileged"`
		Args     any    `json:"args"`
	}{Token: b.token, Function: function, Args: args})
	if err != nil {
		return err
	}
	in := json.NewDecoder(conn)
	var challenge struct{ Nonce string }
	if in.Decode(&challenge) != nil {
		return fmt.Errorf("earshot's plugin is older than this server, or does not respond: run `earshot setup %s` and restart %s", b.CLI, b.Title)
	}
	withdraw, err := control.ProveToPlugin(challenge.Nonce)
	if err != nil {
		return err
	}
	defer withdraw()
	if _, err := fmt.Fprintln(conn); err != nil {
		return err
	}
	reply := struct {
		Result any
		Error  string
	}{Result: result}
	if err := in.Decode(&reply); err != nil {
		return errors.Join(ctx.Err(), fmt.Errorf("earshot's plugin did not respond: %w", err))
	}
	if reply.Error != "" {
		return errors.New(reply.Error)
	}
	return nil
}
