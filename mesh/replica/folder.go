// Package replica is a folder's end of the link to other machines. It decides
// what is owed to them and what is let in, and knows no network.
//
// A carrier, such as `earshot link`, drives the [Link] that mesh.Mesh.OpenLink returns.
// [Folder] is for package mesh, which asks it about the link.
//
// The sender of a [Lane] starts again from its last "delivered" line in three cases: a parcel is refused,
// the server's stream is a new one, or an online machine has not answered for 5 s (growing to a minute)
// while neither the parcel nor a note waits on the server.
//
// No message can be missing before a parcel that starts from there. So the receiver takes from it whatever
// its log lacks, provided that it still has the id that the parcel names. If it does not, its log was restored
// from a backup, and the sender writes a "delivered" line for an earlier message. Whenever the far link
// connects, the sender checks for this with a parcel that has no lines.
package replica

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
	"earshot/mesh/mail"
	"earshot/watch"
)

// The link's own logs. No agent can have a name that starts with '_'.
const (
	LinkLog       = "_link"
	QuarantineLog = "_aside"
)

// The kinds of line that only the link writes.
const (
	kindDelivered   = "delivered"
	kindLink        = "link"
	kindQuarantined = "aside"
)

// A Folder is the parts of a mesh that a link works with.
type Folder struct {
	Dir      string
	Mail     *mailbox.Store
	Profiles *presence.Store
	Changes  *watch.Notifier
	Now      func() time.Time
	Report   fault.Reporter
	// BeforeMail is told of each message from another machine before it is in the named log, and OnMail once it is.
	BeforeMail, OnMail func(name string, message mail.Message)
	// OnChange is told when an agent of another machine has come online, or quit.
	OnChange func()
}

// An enrolment is the line that remembers a folder's place in a mesh. It lies
// in logs/ because mail that is resent under another name would arrive twice.
type enrolment struct {
	Kind    string `json:"kind"`
	Machine string `json:"machine"`
	Mesh    string `json:"mesh"`
}

// enrolment is empty if there is none. A link that cannot use its log says so when it enrols.
func (f Folder) enrolment() enrolment {
	log, err := f.Mail.Open(LinkLog)
	if err != nil {
		return enrolment{}
	}
	defer log.Close()
	last, _ := mailbox.FirstOf(mailbox.Parsed(log.Backward(0, log.Size(), nil), parseEnrolment))
	return last
}

func parseEnrolment(line logs.Line) (enrolment, bool) {
	var e enrolment
	err := json.Unmarshal(line.Text, &e)
	return e, err == nil && e.Kind == kindLink
}

// EverLinked costs one system call, which is all that a folder without a link pays for remote names.
func (f Folder) EverLinked() bool {
	_, err := os.Lstat(f.Mail.Path(LinkLog))
	return err == nil
}

// MachineName returns the name under which this folder was last linked, or "".
func (f Folder) MachineName() string { return f.enrolment().Machine }

// LinkStatus describes a folder's link.
type LinkStatus struct {
	Machine string `json:"machine"`
	Mesh    string `json:"mesh"`
	// State is "connected", "connecting" or "stopped".
	State  string `json:"state"`
	Server string `json:"server,omitempty"`
	// Problem says why a running link is not connected.
	Problem  string    `json:"problem,omitempty"`
	Machines []Machine `json:"machines,omitempty"`
	// SetAside counts what came from the network and was not let in, up to 1,000. Aside is where it lies.
	SetAside int    `json:"set_aside,omitempty"`
	Aside    string `json:"aside,omitempty"`
}

// A Machine is another folder in the mesh.
type Machine struct {
	Name   string `json:"name"`
	Online bool   `json:"online"`
	// Owed counts the messages that its logs are not known to have, up to 1,000.
	Owed int `json:"owed"`
}

// lastReport returns what a link last wrote into its profile, or nil, and whether that link still runs.
func (f Folder) lastReport() (status *LinkStatus, running bool) {
	p := f.Profiles.Profile(LinkLog)
	if json.Unmarshal(p.Link, &status) != nil || status == nil {
		return nil, false
	}
	return status, p.Beating(f.Now())
}

// Status returns nil for a folder that has never had a link.
func (f Folder) Status() *LinkStatus {
	status, running := f.lastReport()
	if !running {
		e := f.enrolment()
		if e.Machine == "" {
			return nil
		}
		status = &LinkStatus{Machine: e.Machine, Mesh: e.Mesh, State: "stopped"}
	}
	online := f.Machines()
	owed := f.Owed()
	status.Machines = nil
	for _, name := range slices.Sorted(maps.Keys(online)) {
		status.Machines = append(status.Machines, Machine{Name: name, Online: online[name], Owed: owed[name]})
	}
	status.SetAside = f.countQuarantined()
	if status.SetAside > 0 {
		status.Aside = f.Mail.Path(QuarantineLog)
	}
	return status
}

// Machines says of each other machine that this folder has heard of whether it is online.
func (f Folder) Machines() map[string]bool {
	online := map[string]bool{}
	names, err := f.Profiles.Names()
	f.Report.Note("listing the linked machines", err)
	for _, name := range names {
		_, machine := ident.Split(name)
		_, met := online[machine]
		if machine != "" && !met && !f.Profiles.Profile(name).Forgotten {
			online[machine] = false
		}
	}
	if status, running := f.lastReport(); status != nil {
		for _, machine := range status.Machines {
			online[machine.Name] = machine.Online && running
		}
	}
	return online
}
