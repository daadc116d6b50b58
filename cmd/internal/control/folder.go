package control

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"earshot/cmd/internal/state"
)

// Folder returns the folder of the private state that has the sockets and the proofs. plugin.js knows it too.
func Folder() (string, error) {
	private, err := state.OfUser().Dir()
	return filepath.Join(private, "control"), err
}

// ProveToPlugin creates the file that a CLI's plugin has asked for.
func ProveToPlugin(nonce string) (withdraw func(), err error) {
	folder, err := Folder()
	if err != nil {
		return nil, err
	}
	return prove(filepath.Join(folder, "plugin"), nonce)
}

// Vouch lets a hook command prove write access to the private state, for one text that it sends to a server.
func Vouch(text string) error {
	folder, err := Folder()
	if err == nil {
		err = os.MkdirAll(folder, 0o700)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(voucherFile(folder, text), nil, 0o600)
}

// TakeVoucher reports whether [Vouch] was called for a text. Each call counts once.
func TakeVoucher(text string) bool {
	folder, err := Folder()
	return err == nil && os.Remove(voucherFile(folder, text)) == nil
}

func voucherFile(folder, text string) string {
	return filepath.Join(folder, fmt.Sprintf("hook.%x", sha256.Sum256([]byte(text))))
}

// proofFile is named after the server too, so that one's nonce is worth nothing to another.
func proofFile(server, nonce string) string { return server + "." + nonce }

func prove(server, nonce string) (withdraw func(), err error) {
	if nonce == "" || strings.ContainsAny(nonce, `/\:.`) {
		return nil, errors.New("the other end is not earshot's")
	}
	proof := proofFile(server, nonce)
	return func() { _ = os.Remove(proof) }, os.WriteFile(proof, nil, 0o600)
}
