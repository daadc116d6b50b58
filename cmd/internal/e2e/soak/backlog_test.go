//go:build unix

package soak

import (
	"bytes"
	"os"
	"path/filepath"
	"time"

	"github.com/oklog/ulid/v2"

	"earshot/cmd/internal/testenv"
	"earshot/logs"
	"earshot/mesh"
)

type receivedLine struct {
	Kind string `json:"kind"`
	mesh.Message
}

// leaveBacklog starts a log with the mail of two senders, first all of one's and
// then all of the other's, as a link brings it. Their ids interleave.
func (s *soak) leaveBacklog(name string, count int) {
	var log bytes.Buffer
	yesterday := time.Now().Add(-24 * time.Hour)
	for _, sender := range []string{"east-" + name, "west-" + name} {
		for n := range count / 2 {
			k, attempt := s.next(sender, name)
			sent := yesterday.Add(time.Duration(n) * time.Millisecond)
			attempt.id = ulid.MustNew(ulid.Timestamp(sent), ulid.DefaultEntropy()).String()
			message := mesh.Message{ID: attempt.id, Time: sent, From: sender, To: name, Text: textOf(k)}
			log.Write(logs.Encode(receivedLine{Kind: "received", Message: message}))
		}
	}
	testenv.Must(s.env.T, os.MkdirAll(filepath.Dir(s.env.Log(name)), 0o700))
	testenv.Must(s.env.T, os.WriteFile(s.env.Log(name), log.Bytes(), 0o600))
}
