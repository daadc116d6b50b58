// Package pairing knows which browsers are the person's own, and so may answer dialogs and interrupt agents.
//
// `earshot serve --pair` offers a code, which one browser trades for a credential. Both are kept as hashes in
// the private state, so making either takes write access there, and reading it gives neither away.
// Nothing is cached: every server of the folder follows a change at its next request.
package pairing

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"earshot/cmd/internal/state"
)

// CodeLasts is how long a code can be redeemed.
const CodeLasts = 5 * time.Minute

const (
	codeRecords    = "pairing-codes"
	browserRecords = "pairings"
)

// ErrBadCode is the outcome of a code that was never offered, has been used or is too old.
var ErrBadCode = errors.New("this link has been used, or is over 5 minutes old")

// A Registry holds the pairings of one earshot folder.
type Registry struct {
	Private state.Store
}

// An offer is the record of a code and, under its next name, of the browser that redeemed it.
type offer struct {
	Made time.Time `json:"made"`
}

func hashOf(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

// Offer returns a new code.
func (r Registry) Offer() (code string, err error) {
	for _, name := range r.Private.Names(codeRecords) {
		if !r.isOnOffer(name) {
			_ = r.Private.Remove(codeRecords, name) // it is worthless where it lies
		}
	}
	code = rand.Text()
	return code, r.Private.Write(codeRecords, hashOf(code), offer{Made: time.Now()})
}

func (r Registry) isOnOffer(name string) bool {
	var o offer
	return r.Private.Read(codeRecords, name, &o) == nil && time.Since(o.Made).Abs() < CodeLasts
}

// Redeem trades a code for a credential. That is one rename, so only one of several tries can win.
func (r Registry) Redeem(code string) (credential string, err error) {
	if !r.isOnOffer(hashOf(code)) {
		return "", ErrBadCode
	}
	credential = rand.Text()
	from, _ := r.Private.Path(codeRecords, hashOf(code)) // it has just been read
	to, _ := r.Private.Path(browserRecords, hashOf(credential))
	err = os.MkdirAll(filepath.Dir(to), 0o700)
	if err == nil {
		err = os.Rename(from, to)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", ErrBadCode
	case err != nil:
		return "", fmt.Errorf("the server cannot write to earshot's private state, so start it outside any sandbox: %w", errors.Unwrap(err))
	}
	return credential, nil
}

// Knows reports whether a credential is a paired browser's.
func (r Registry) Knows(credential string) (bool, error) {
	err := r.Private.Read(browserRecords, hashOf(credential), &offer{})
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// EndAll withdraws every code, ends every pairing, and says how many of those there were.
func (r Registry) EndAll() (ended int, err error) {
	if err := r.Private.Writable(); err != nil {
		return 0, err
	}
	// The codes go first, so that none becomes a pairing meanwhile.
	_, codesErr := r.removeAll(codeRecords)
	ended, err = r.removeAll(browserRecords)
	return ended, errors.Join(codesErr, err)
}

func (r Registry) removeAll(kind string) (count int, err error) {
	names := r.Private.Names(kind)
	for _, name := range names {
		err = errors.Join(err, r.Private.Remove(kind, name))
	}
	return len(names), err
}
