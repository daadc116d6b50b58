// Package view reads a mesh for those who look at it: the history, the pings, the roster, the open
// requests, what needs the person, and all of that live. It consumes no mail.
//
// Get a [Folder] from mesh.Mesh.View. The panes, the board, the page and the commands only draw what it returns.
package view

import (
	"time"

	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
	"earshot/watch"
)

// A Folder is the parts of a mesh that a view reads. It is safe for concurrent use.
type Folder struct {
	Mail     *mailbox.Store
	Profiles *presence.Store
	Changes  *watch.Notifier
	Now      func() time.Time
	Report   fault.Reporter
	// Known returns the spelling of a name that has been used, and refuses any other.
	Known func(written string) (string, error)
}
