package clis

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// piSessions is how pi, or Oh My Pi, keeps its sessions. Each that an ask keeps has a folder
// of its own, whose name is its id, so the person's --continue never picks it.
type piSessions struct {
	// dir is the CLI's folder, and resumeFlag takes the file of a session to continue.
	dir, resumeFlag string
}

// apply has a run continue, fork or keep a session, as the turn says.
func (s piSessions) apply(r run, t turn) (run, error) {
	switch {
	case t.fork:
		file, err := s.agentsFile(t.session)
		if err != nil {
			return run{}, err
		}
		r.args = append(r.args, "--fork", file)
	case t.session != "":
		files := filesIn(s.keptDir(t.session), "*.jsonl")
		if len(files) == 0 {
			return run{}, fmt.Errorf("the conversation's file is gone from %s; begin a new one", s.keptDir(t.session))
		}
		r.args = append(r.args, s.resumeFlag, files[len(files)-1], "--session-dir", s.keptDir(t.session))
		return r, nil
	}
	sessionDir := t.scratch
	if t.keep {
		r.session = rand.Text()
		sessionDir = s.keptDir(r.session)
	}
	r.args = append(r.args, "--session-dir", sessionDir)
	return r, nil
}

func (s piSessions) keptDir(id string) string { return filepath.Join(s.dir, "earshot-asks", id) }

func (s piSessions) agentsFile(id string) (string, error) {
	usual := filepath.Join(s.dir, "sessions")
	name := "*_" + id + ".jsonl"
	files := slices.Concat(filesIn(usual, "*/"+name), filesIn(os.Getenv("PI_CODING_AGENT_SESSION_DIR"), name))
	if len(files) == 0 {
		return "", fmt.Errorf("%s holds no session %s; it is saved at the first answer. If sessions are kept elsewhere, set PI_CODING_AGENT_SESSION_DIR to that folder", usual, id)
	}
	return files[0], nil
}
