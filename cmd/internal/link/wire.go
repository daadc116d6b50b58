package link

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"

	"earshot/mesh"
	"earshot/mesh/replica"
)

const (
	wireVersion = 1
	// maxFrame holds a full parcel and, on top, 1 MiB of text in which every byte is escaped.
	maxFrame = 9 << 20
	// partHeader is "<frame's id> <number> <of how many>" on the parts of a frame that is too large for one message.
	partHeader = "Earshot-Part"
	// partBytes is the size of a part. A sender cannot know how slow the receiver's line is,
	// and beacons must get through between two parts.
	partBytes = 16 << 10
)

// A frame is what one machine says to another. Who that is stands in the
// subject alone, where the server's permissions can vouch for it.
type frame struct {
	Version int             `json:"v"`
	Parcel  *replica.Parcel `json:"parcel,omitempty"`
	// Round changes each time that a lane goes back to its last confirmed line.
	Round int64  `json:"round,omitempty"`
	Notes []note `json:"notes,omitempty"`
}

type note struct {
	replica.Note
	// Round is that of the parcel which it answers.
	Round int64 `json:"round,omitempty"`
}

func parseFrame(data []byte) (frame, error) {
	var f frame
	if err := json.Unmarshal(data, &f); err != nil {
		return f, err
	}
	if f.Version != wireVersion {
		return f, fmt.Errorf("it is in version %d of the protocol, and this earshot speaks %d: upgrade the older one", f.Version, wireVersion)
	}
	return f, nil
}

// An address is a machine's place on the server.
type address struct {
	machine, mesh string
}

func addressOf(folder *replica.Link) address {
	machine, meshName := folder.Names()
	return address{machine: machine, mesh: meshName}
}

// stream is the name of the mesh's stream, and also of its bucket.
func (a address) stream() string { return "earshot-" + a.mesh }

func (a address) subject(to, from, topic string) string {
	return "earshot." + a.mesh + "." + to + "." + from + "." + topic
}

// parcelSubject ends in a hash, since an agent's name may hold dots.
func (a address) parcelSubject(lane replica.Lane) string {
	hash := crc32.ChecksumIEEE([]byte(lane.Name))
	return a.subject(lane.Machine, a.machine, fmt.Sprintf("%08x", hash))
}

func (a address) noteSubject(to, from string) string { return a.subject(to, from, "notes") }

// senderOf returns the machine that a subject says a message is from.
func senderOf(subject string) string {
	tokens := strings.Split(subject, ".")
	if len(tokens) != 5 {
		return ""
	}
	return tokens[3]
}

// checkPeer accepts the name of any other machine.
func (a address) checkPeer(machine string) error {
	spelled, err := mesh.ParseMachine(machine)
	if err != nil || spelled != machine {
		return errors.New("the machine's name is not valid")
	}
	if machine == a.machine {
		return errors.New("it claims to come from this very machine")
	}
	return nil
}
