//go:build full && linux

package platforms

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
)

const user = "Zoë O'Müller 山田"

func TestWindowsAndWSLShareAFolder(t *testing.T) {
	t.Parallel()
	p := newPC(t, user)
	p.Vars["EARSHOT_TMUX"] = "off"
	p.wsl.Vars["EARSHOT_TMUX"] = "off"
	bob := p.agent("bob")
	lin := p.wsl.Agent("lin")
	converse(t, bob, "bob", lin, "lin")
	lin.Refused("join", testenv.Args{"name": "bob"}, "held")
	bob.Refused("join", testenv.Args{"name": "lin"}, "held")

	watcher := p.earshot("watch", "lin")
	out, err := os.Create(filepath.Join(p.Root, "watched"))
	testenv.Must(t, err)
	defer out.Close()
	watcher.Stdout = out
	testenv.Must(t, watcher.Start())
	defer func() {
		_ = watcher.Process.Kill()
		_ = watcher.Wait()
	}()
	for _, text := range []string{"before or as it starts", "while it runs"} {
		p.wsl.Run("send", "lin", text)
		testenv.Eventually(t, "earshot.exe watch shows "+text, func() bool {
			watched, _ := os.ReadFile(out.Name())
			return strings.Contains(string(watched), text)
		})
	}

	flood(t, p.Env, bob, []*testenv.Client{p.agent("w0"), p.wsl.Agent("w1"), p.agent("w2"), p.wsl.Agent("w3")}, 1000)
}

func TestWindowsKnowsTheLivingFromTheDead(t *testing.T) {
	t.Parallel()
	p := newPC(t, user)
	p.Vars["EARSHOT_TMUX"] = "off"
	ann := p.agent("ann")
	bob := p.agent("bob")
	ann.Refused("join", testenv.Args{"name": "bob"}, "held")
	bob.Kill()
	killed := time.Now()
	testenv.Eventually(t, "the name is free", func() bool { return !ann.Begin("join", testenv.Args{"name": "bob"}).Result().IsError })
	if time.Since(killed) > 9*time.Second {
		t.Error("the name was freed by the lack of heartbeats, not by the death of its process")
	}
}

func TestWindowsChangesFilesThatWSLReads(t *testing.T) {
	t.Parallel()
	p := newPC(t, user)
	p.Vars["EARSHOT_TMUX"] = "off"
	p.wsl.Vars["EARSHOT_TMUX"] = "off"
	lin := p.wsl.Agent("lin")
	for _, command := range []string{"pause", "resume"} {
		p.run(command)
		testenv.Eventually(t, "WSL sees the "+command, func() bool {
			return strings.Contains(p.wsl.Run("check"), "paused") == (command == "pause")
		})
	}

	id := lin.Send("bob", "the key is hunter2").ID
	p.run("redact", id)
	for _, name := range []string{"lin", "bob"} {
		if log := p.read(`.earshot\logs\` + name + ".jsonl"); !strings.Contains(log, id) || strings.Contains(log, "hunter2") {
			t.Errorf("after redact, %s's log is\n%s", name, log)
		}
	}
}

// Wine hides symbolic links from its programs, so this has only the other kind.
func TestWindowsWritesThroughNoHardLink(t *testing.T) {
	t.Parallel()
	p := newPC(t, user)
	p.Vars["EARSHOT_TMUX"] = "off"
	p.run("send", "ann", "makes the folder")
	p.write("notes.txt", "mine")
	testenv.Must(t, os.Link(onC(p.profile+`\notes.txt`), p.Log("bob")))
	if outcome := p.Finish(p.earshot("send", "bob", "hello")); outcome.Code == 0 || !strings.Contains(outcome.Stderr, "is a hard link") {
		t.Errorf("the send should be refused, but: %+v", outcome)
	}
	if notes := p.read("notes.txt"); notes != "mine" {
		t.Errorf("the file outside holds %q", notes)
	}
}

func TestWindowsKeepsItsSettingsAndStateApartFromWSLs(t *testing.T) {
	t.Parallel()
	p := newPC(t, user)
	// Windows uses tmux's default server, and WSL's file says otherwise.
	delete(p.Vars, "EARSHOT_TMUX_SOCKET")
	p.wsl.Vars["EARSHOT_TMUX_SOCKET"] = fmt.Sprintf("%s/tmux-%d/default", p.wsl.Vars["TMUX_TMPDIR"], os.Getuid())
	p.Cleanup(func() { p.wsl.Tmux("kill-server") })
	inWSL := filepath.Join(p.wsl.Home, ".config/earshot/config.toml")
	testenv.Must(t, os.MkdirAll(filepath.Dir(inWSL), 0o700))
	testenv.Must(t, os.WriteFile(inWSL, []byte("tmux = 'off'\ntmux_socket = '~/other.sock'\n"), 0o600))
	p.write(`.config\earshot\config.toml`, "\uFEFFpoll = '20ms'\n") // as Notepad saves it
	if said := p.run("check"); !strings.Contains(said, "poll is 20ms, from line 1 of "+p.profile) {
		t.Errorf("check said:\n%s", said)
	}

	zoe := p.agent("zoë")
	pane(p.wsl, "zoë")
	pane(p.wsl, "board")
	p.wsl.Agent("lin")
	for home, want := range map[string]string{onC(p.profile): "zoë.json", p.wsl.Home: "lin.json"} {
		sessions, _ := filepath.Glob(home + "/.local/state/earshot/folders/*/sessions/*.json")
		if len(sessions) != 1 || filepath.Base(sessions[0]) != want {
			t.Errorf("%s has the sessions %q, want only %s", home, sessions, want)
		}
	}

	// Now only the board, which Windows opened, can open the pane that a container asks for.
	zoe.Close()
	p.wsl.With("EARSHOT_TMUX=host").Run("send", "boxed", "hello")
	pane(p.wsl, "boxed")
}

func TestWindowsKeepsPanesInWSL(t *testing.T) {
	t.Parallel()
	for name, arrange := range map[string]func(*pc) (program string){
		"the distribution's earshot": func(*pc) string { return testenv.Binary },
		"the archive's earshot": func(p *pc) string {
			p.removeLinuxEarshot()
			p.install(testenv.Binary, `bin\wsl\earshot`)
			return "/bin/wsl/earshot"
		},
		"watch.sh": func(p *pc) string {
			p.removeLinuxEarshot()
			return "/.cache/earshot/watch.sh"
		},
		"the user's script": func(p *pc) string {
			p.install(filepath.Join(repo, "scripts/watch.sh"), `my own.sh`)
			p.Vars["EARSHOT_WATCH_SCRIPT"] = p.profile + `\my own.sh`
			return "/my own.sh"
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPC(t, user)
			p.Vars["EARSHOT_WSL_DISTRO"] = "Debian"
			var slow atomic.Bool
			p.answer = func(c call) reply {
				if slow.CompareAndSwap(true, false) {
					time.Sleep(3 * time.Second) // longer than a command waits for tmux on other systems
				}
				return p.answerAsWSL(c)
			}
			program := arrange(p)
			zoe := p.agent("zoë")
			id := pane(p.wsl, "zoë")
			if command := p.wsl.Tmux("display-message", "-p", "-t", id, "#{pane_start_command}").Stdout; !strings.Contains(command, program) {
				t.Errorf("the pane runs %s", command)
			}
			// The agent inside WSL must find the same panes, and open no second ones.
			lin := p.wsl.Agent("lin")
			converse(t, zoe, "zoë", lin, "lin")
			lin.Close()
			shows(p.wsl, pane(p.wsl, "zoë"), "grüße from zoë", "返信 from lin")
			if tmux := zoe.Call("health", nil).Tmux; !strings.Contains(tmux, "panes open: 2") {
				t.Errorf("health says %q", tmux)
			}
			zoe.Close()
			slow.Store(true)
			p.run("forget", "lin")
			if panes := p.wsl.Tmux("list-panes", "-a", "-f", "#{@earshot-tiled}").Stdout; strings.Count(panes, "\n") != 1 {
				t.Errorf("after forget, the panes are\n%s", panes)
			}
		})
	}
}

func TestWindowsAttachCommandCanBePasted(t *testing.T) {
	t.Parallel()
	for _, user := range []string{user, "Ke$ha `n; 100%OS% & co"} {
		t.Run(user, func(t *testing.T) {
			t.Parallel()
			p := newPC(t, user)
			pasted := make(chan []string, 1)
			p.answer = func(c call) reply {
				if c.Args[2] != "tmux" {
					return p.answerAsWSL(c)
				}
				pasted <- c.Args[2:]
				return reply{}
			}
			p.Vars["WINEPATH"] = `C:\windows\` + filepath.Base(p.Root) // a ; would split the entry
			tool(t, "", nil, "cp", "-r", onC(p.profile+`\bin`), onC(p.Vars["WINEPATH"]))
			ann := p.agent("ann")
			ann.Send("bob", "seen from Windows")
			pane(p.wsl, "bob")

			for _, agent := range []string{"bob", ""} {
				command := ann.Call("attach_info", testenv.Args{"agent": agent}).Command
				p.Vars["PASTE"] = command
				if outcome := p.Finish(p.exe("paste.exe")); len(pasted) == 0 {
					t.Fatalf("%s\ndid not reach WSL: %+v", command, outcome)
				}
				args := <-pasted
				t.Log(command)
				checkPowerShell(p, command, args)

				terminal := p.wsl.With("EARSHOT_TMUX_SOCKET=" + filepath.Join(p.Root, "terminal"+agent))
				t.Cleanup(func() { terminal.Tmux("kill-server") })
				script := "exec env TMUX="
				for _, arg := range args {
					script += " '" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
				}
				terminal.Tmux("new-session", "-d", "-x", "120", "-y", "40", script)
				shows(terminal, "%0", "seen from Windows")
			}
		})
	}
}

// checkPowerShell compares PowerShell's reading of a command with cmd's, where pwsh is installed.
func checkPowerShell(p *pc, command string, args []string) {
	pwsh, err := exec.LookPath("pwsh")
	if err != nil {
		p.t.Log("pwsh is not on the PATH, so only cmd read the command")
		return
	}
	p.StandIn("wsl.exe", `shift; printf '%s\n' "$@"`)
	outcome := p.Finish(p.wsl.With("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", "POWERSHELL_TELEMETRY_OPTOUT=1", "DOTNET_ROOT="+os.Getenv("DOTNET_ROOT")).
		Program(pwsh, "-NoProfile", "-Command", command))
	if outcome.Stdout != strings.Join(args, "\n")+"\n" {
		p.t.Errorf("PowerShell read %+v\ncmd read %q", outcome, args)
	}
}

// This test changes the registry of the Wine that all share, so it runs alone.
func TestWindowsWithoutPanesSaysWhatToDo(t *testing.T) {
	for remedy, spoil := range map[string]func(*pc){
		"(no distribution is installed), so there are no panes: run `wsl --install`": func(p *pc) {
			testenv.Must(t, inWine("wine", "reg", "delete", distributions, "/f"))
			p.t.Cleanup(func() { testenv.Must(t, inWine("wine", "reg", "add", distributions+`\{1}`, "/f")) })
		},
		"run `wsl --install`":                                func(p *pc) { testenv.Must(t, os.Remove(onC(p.profile+`\bin\wsl.exe`))) },
		"(There is no distribution with the supplied name.)": func(p *pc) { p.Vars["EARSHOT_WSL_DISTRO"] = "Ubunto" },
		"run `sudo apt install tmux` there": func(p *pc) {
			testenv.Must(t, os.Remove(filepath.Join(p.Bin, "tmux")))
			p.t.Cleanup(func() { p.wsl.WithTmux() })
		},
	} {
		t.Run("", func(t *testing.T) {
			p := newPC(t, user)
			spoil(p)
			if said := p.run("check"); !strings.Contains(said, remedy) {
				t.Errorf("check should say %q, but said:\n%s", remedy, said)
			}
			p.run("send", "bob", "mail still flows")
			hears(t, p.agent("bob"), "mail still flows")
		})
	}
}

// withCLIs installs Codex as npm does, and Claude Code behind a plain batch file. Their calls go to answer.
func withCLIs(t *testing.T, answer func(call) reply) *pc {
	t.Parallel()
	p := newPC(t, user)
	p.answer = answer
	p.Env = p.With("EARSHOT_TMUX=off", "CODEX_HOME="+p.profile+`\.codex`, "CLAUDE_CONFIG_DIR="+p.profile+`\.claude`)
	p.write(`bin\codex`, "#!/bin/sh\n")
	p.write(`bin\codex.cmd`, "@ECHO off\nSET dp0=%~dp0\nSET \"_prog=node\"\n"+`"%_prog%"  "%dp0%\node_modules\@openai\codex\bin\codex.js" %*`+"\n")
	p.write(`bin\claude.cmd`, "@node.exe claude.js %*\n")
	return p
}

func next(t *testing.T, calls <-chan call) call {
	t.Helper()
	testenv.Eventually(t, "a CLI is started", func() bool { return len(calls) > 0 })
	return <-calls
}

func TestWindowsSetupFindsEachCLIsSettings(t *testing.T) {
	p := withCLIs(t, func(call) reply { return reply{} })
	p.Vars["EARSHOT_DIR"] = p.profile + `\.earshot`
	const theirs = "model: big\r\n"
	p.write(`bin\hermes.cmd`, "@echo off\n")
	p.write(`Local\hermes\config.yaml`, "model: big\n")
	p.run("setup", "claude", "codex", "hermes")
	for file, want := range map[string]string{
		`.claude\.claude.json`:        `\\bin\\earshot.exe`,
		`.claude\settings.json`:       "mcp__earshot__send",
		`.codex\config.toml`:          strings.ReplaceAll(p.Vars["EARSHOT_DIR"], `\`, `\\`),
		`Local\hermes\config.yaml`:    `\bin\earshot.exe`,
		`.config\earshot\config.toml`: "tmux = 'off'",
	} {
		if !strings.Contains(p.read(file), want) {
			t.Errorf("%s lacks %s:\n%s", file, want, p.read(file))
		}
	}
	p.run("setup", "--remove", "hermes")
	if got := p.read(`Local\hermes\config.yaml`); got != theirs {
		t.Errorf("removal left %q", got)
	}
}

func TestWindowsAskGoesThroughBatchFiles(t *testing.T) {
	p := withCLIs(t, func(c call) reply { return reply{Stdout: []byte("asked: " + c.Stdin)} })
	const prompt = "is \"a & b\" 100%OS% ^ größer?\nsecond line"
	ann := p.agent("ann")
	for _, cli := range []string{"codex", "claude"} {
		if result := ann.Call("ask", testenv.Args{"cli": cli, "prompt": prompt}); !strings.Contains(result.Text, `"asked: is \"a & b\" 100%OS% ^ größer?\nsecond line"`) {
			t.Errorf("%s answered %s", cli, result.Text)
		}
	}
}

func TestWindowsEndsAWholeProcessTree(t *testing.T) {
	started := make(chan call, 1)
	ended := make(chan call, 1)
	p := withCLIs(t, func(c call) reply {
		if c.Args[1] == "child" {
			started <- c
			c.gone()
			ended <- c
		}
		return reply{Spawn: c.Args[1] != "child"}
	})
	ann := p.agent("ann")
	for _, cli := range []string{"codex", "claude"} {
		asking := ann.Begin("ask", testenv.Args{"cli": cli, "prompt": "hang"})
		next(t, started)
		asking.Cancel()
		testenv.Eventually(t, "the child of "+cli+" has ended", func() bool { return len(ended) > 0 })
		<-ended
	}
}

func TestWindowsRingsCodexAndSaysWhyNotGemini(t *testing.T) {
	calls := make(chan call, 16)
	p := withCLIs(t, func(c call) reply { calls <- c; return reply{} })
	const thread = "019a0000-0000-7000-8000-000000000001"
	codex := p.Connect(testenv.Peer{Name: "codex-mcp-client", Meta: testenv.Args{"threadId": thread}}, p.earshot("mcp", "--name", "codex"))
	if wake := codex.Call("health", nil).Wake; wake != "codex-queue" {
		t.Fatalf("Codex is woken by %q", wake)
	}
	p.wsl.With("EARSHOT_TMUX=off").Run("send", "--as", "zoë", "codex", "wake up")
	if args := next(t, calls).Args[2:]; len(args) != 4 || !slices.Equal(args[:3], []string{"queue", "--thread", thread}) || !strings.Contains(args[3], "zoë") {
		t.Errorf("Codex got %q", args)
	}
	hears(t, codex, "wake up")

	gemini := p.Connect(testenv.Peer{Name: "gemini-cli-mcp-client"}, p.earshot("mcp", "--name", "gemini"))
	if health := gemini.Call("health", nil); health.Wake != "none" || !strings.Contains(health.Delivery, "inside WSL") {
		t.Errorf("health says %s", health.Text)
	}
	delete(p.Vars, "EARSHOT_TMUX")
	if outcome := p.Finish(p.earshot("run", "other", "--", "codex")); outcome.Code == 0 || !strings.Contains(outcome.Stderr, "start the command yourself") {
		t.Errorf("run should be refused, but: %+v", outcome)
	}
}
