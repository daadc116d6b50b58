package clis

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/process"
	"earshot/logs"
)

// Codex's daemon keeps a thread, and its server, for a minute after its terminal
// has gone. A bell then starts a turn that nobody sees. This file has the two remedies.

// Terminals are the processes of which one shows a session. There are none if that is not known.
type Terminals []logs.Process

// Process identifies the session's terminal, or is "" if several are possible.
func (t Terminals) Process() string {
	if len(t) != 1 {
		return ""
	}
	return processID(t[0].PID)
}

// Gone reports that the session is certainly on no terminal any more.
func (t Terminals) Gone() bool {
	mayRun := func(p logs.Process) bool { return p.Liveness() != logs.Dead }
	return len(t) > 0 && !slices.ContainsFunc(t, mayRun)
}

// Unseen returns why no bell may ring, if nobody would see its turn. A terminal's process can outlast /quit by seconds.
func (t Terminals) Unseen() error {
	mayShow := func(p logs.Process) bool { return p.Liveness() != logs.Dead && !process.ShowsNoUI(p.PID) }
	if len(t) == 0 || slices.ContainsFunc(t, mayShow) {
		return nil
	}
	return needsPerson("no terminal shows this session; the bell rings once it is resumed")
}

// findCodexTerminals lists the Codex terminals that may have submitted a prompt. The daemon does not say which did.
func findCodexTerminals(prompt string) Terminals {
	if !underCodexDaemon() {
		return nil // this server ends with its parent
	}
	here, _ := os.Getwd()
	var possible Terminals
	for _, pid := range process.Running("codex") {
		if !process.OnTerminal(pid) {
			continue
		}
		args := process.Args(pid)
		if greetedIn(prompt) != "" && slices.Contains(args, prompt) {
			return Terminals{logs.ProcessOf(pid)}
		}
		if process.Folder(pid) == here || slices.ContainsFunc(args, movesCodex) {
			possible = append(possible, logs.ProcessOf(pid))
		}
	}
	return possible
}

// movesCodex tells the arguments with which Codex may work in another folder than its own.
func movesCodex(arg string) bool {
	return arg == "resume" || arg == "fork" || strings.HasPrefix(arg, "-C") || strings.HasPrefix(arg, "--cd")
}

const (
	codexUnloadKey  = "thread_unload_delay_secs"
	codexUnloadLine = codexUnloadKey + " = 0"
	// codexUnloadMark tells --remove that the line is not the user's own.
	codexUnloadMark = " # from `earshot setup --codex-unload`"
)

// codexUnloadDelay returns the user's setting, or nil.
func codexUnloadDelay(config *configfile.File) (*float64, error) {
	var seconds *float64
	_, err := config.Get(configfile.Path{codexUnloadKey}, &seconds)
	return seconds, err
}

func codexAdvice() string {
	config, err := configfile.Load(codexConfig())
	if err != nil {
		return ""
	}
	seconds, _ := codexUnloadDelay(config) // Codex reports a bad file itself
	if seconds != nil && *seconds == 0 {
		return ""
	}
	return "for a minute after /new or /clear, and sometimes after /quit, the old session can still be woken, and then runs a job unseen, shell commands included. " +
		"`earshot setup codex --codex-unload` prevents that with " + codexUnloadLine + ", which also ends a closed session's background commands at once"
}

// codexUnloading changes a setting that is the user's own and not only about earshot, so only when asked to.
type codexUnloading struct{}

func (codexUnloading) change() Change {
	return Change{What: codexUnloadLine + " (in force once Codex's daemon restarts)", File: codexConfig()}
}

func (codexUnloading) add(file *configfile.File, chosen choices) error {
	if !chosen.optIn {
		return nil
	}
	seconds, err := codexUnloadDelay(file)
	if err != nil || seconds != nil && *seconds == 0 {
		return err
	}
	if seconds != nil {
		return fmt.Errorf("it sets %s to %v, which setup could not give back", codexUnloadKey, *seconds)
	}
	if err := file.Set(configfile.Path{codexUnloadKey}, 0); err != nil {
		return err
	}
	file.Replace(writtenUnloadLine.ReplaceAllLiteralString(file.Text(), codexUnloadLine+codexUnloadMark))
	return nil
}

var writtenUnloadLine = regexp.MustCompile(`\b` + codexUnloadLine + `\b`)

func (codexUnloading) remove(file *configfile.File) error {
	if !strings.Contains(file.Text(), codexUnloadLine+codexUnloadMark) {
		return nil
	}
	return file.Remove(configfile.Path{codexUnloadKey})
}
