package pi

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/cli"
)

// piSessions is how pi, or Oh My Pi, keeps its sessions. Each that an ask keeps has a folder
// of its own, whose name is its id, so the person's --continue never picks it.
type piSessions struct {
	// dir is the CLI's folder, and resumeFlag takes the file of a session to continue.
	dir, resumeFlag string
}

// apply has a run continue, fork or keep a session, as the turn says.
func (s piSessions) apply(r ask.Run, t ask.Turn) (ask.Run, error) {
	switch {
	case t.Fork:
		file, err := s.agentsFile(t.Session)
		if err != nil {
			return ask.Run{}, err
		}
		r.Args = append(r.Args, "--fork", file)
	case t.Session != "":
		files := cli.FilesIn(s.keptDir(t.Session), "*.jsonl")
		if len(files) == 0 {
			return ask.Run{}, fmt.Errorf("the conversation's file is gone from %s; begin a new one", s.keptDir(t.Session))
		}
		r.Args = append(r.Args, s.resumeFlag, files[len(files)-1], "--session-dir", s.keptDir(t.Session))
		return r, nil
	}
	sessionDir := t.Scratch
	if t.Keep {
		r.Session = rand.Text()
		sessionDir = s.keptDir(r.Session)
	}
	r.Args = append(r.Args, "--session-dir", sessionDir)
	return r, nil
}

func (s piSessions) keptDir(id string) string { return filepath.Join(s.dir, "earshot-asks", id) }

func (s piSessions) agentsFile(id string) (string, error) {
	usual := filepath.Join(s.dir, "sessions")
	name := "*_" + id + ".jsonl"
	files := slices.Concat(cli.FilesIn(usual, "*/"+name), cli.FilesIn(os.Getenv("PI_CODING_AGENT_SESSION_DIR"), name))
	if len(files) == 0 {
		return "", fmt.Errorf("%s holds no session %s; it is saved at the first answer. If sessions are kept elsewhere, set PI_CODING_AGENT_SESSION_DIR to that folder", usual, id)
	}
	return files[0], nil
}
