//go:build full && linux

package platforms

import (
	"encoding/json"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"earshot/cmd/internal/testenv"
)

// wine is one throwaway Windows for all tests, since it takes seconds to boot.
var wine struct {
	once   sync.Once
	root   string
	vars   []string
	booted bool
}

const distributions = `HKCU\Software\Microsoft\Windows\CurrentVersion\Lxss`

func bootWine(t *testing.T) {
	var err error
	wine.root, err = os.MkdirTemp("", "wine")
	testenv.Must(t, err)
	wine.vars = []string{"HOME=" + wine.root, "TMPDIR=" + wine.root, "WINEPREFIX=" + wine.root + "/prefix", "PATH=/usr/bin:/bin",
		"LANG=C.UTF-8", "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe="}
	testenv.Must(t, os.Mkdir(wine.root+"/prefix", 0o700))
	testenv.Must(t, inWine("wineserver", "--persistent"))
	testenv.Must(t, inWine("wine", "wineboot", "--init"))
	testenv.Must(t, inWine("wine", "reg", "add", distributions+`\{1}`, "/f"))
	// Its variables would win over each test's, and give all tests one home, and so one settings file.
	testenv.Must(t, inWine("wine", "reg", "delete", `HKCU\Volatile Environment`, "/f"))
	tool(t, "", nil, "x86_64-w64-mingw32-gcc", "-shared", "-o", onC(`C:\windows\system32\bcryptprimitives.dll`), "testdata/prng.c", "-ladvapi32")
	tool(t, "", []string{"GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0"}, "go", "build", "-trimpath", "-tags", "full", "-o", wine.root, "earshot/cmd/earshot", "./standin")
	wine.booted = true
}

// inWine takes no output, since Wine's services would keep a pipe open.
func inWine(program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Env = wine.vars
	return cmd.Run()
}

func stopWine() {
	if wine.root != "" {
		_ = inWine("wineserver", "--kill")
		_ = inWine("wineserver", "--wait")
		_ = os.RemoveAll(wine.root)
	}
}

func onC(path string) string {
	return wine.root + "/prefix/drive_c" + strings.ReplaceAll(path[2:], `\`, "/")
}

// A pc is one user's Windows, with a WSL distribution that sees C: through a mount.
type pc struct {
	*testenv.Env              // Windows
	wsl          *testenv.Env // its EARSHOT_DIR is Windows's default folder
	t            *testing.T
	profile      string // the user's folder
	answer       func(call) reply
}

// A call is a start of a stand-in program. gone returns when that process has ended.
type call struct {
	Args  []string
	Stdin string
	gone  func()
}

type reply struct {
	Stdout, Stderr []byte
	Code           int
	Spawn          bool // start a child, which calls with the argument "child"
}

func newPC(t *testing.T, user string) *pc {
	wine.once.Do(func() { bootWine(t) })
	if !wine.booted {
		t.Fatal("Wine did not boot")
	}
	linux := testenv.New(t).WithTmux()
	p := &pc{t: t, profile: `C:\` + filepath.Base(linux.Root) + `\` + user}
	p.answer = p.answerAsWSL
	for _, program := range []string{"wsl.exe", "node.exe", "paste.exe"} {
		p.install(filepath.Join(wine.root, "standin.exe"), `bin\`+program)
	}
	p.install(filepath.Join(wine.root, "earshot.exe"), `bin\earshot.exe`)

	mount := linux.Root + "/mnt/c"
	mirror(t, onC(`C:\`), mount)
	t.Cleanup(func() { linux.Tmux("kill-server") })
	linux.Dir = onC(p.profile + `\.earshot`)
	linux.StandIn("wslpath", `printf '%s\n' "`+mount+`${3#C:}" | tr '\\' /`)
	p.wsl = linux.With("EARSHOT_DIR=" + mount + strings.TrimPrefix(linux.Dir, onC(`C:`)))
	p.Env = linux.With(wine.vars...).With("EARSHOT_DIR", "USERPROFILE="+p.profile, "LOCALAPPDATA="+p.profile+`\Local`, "WINEPATH="+p.profile+`\bin`, "STANDIN_RELAY="+p.relay())
	return p
}

// install copies a program into the user's folder.
func (p *pc) install(program, as string) {
	tool(p.t, "", nil, "install", "-D", program, onC(p.profile+`\`+as))
}

func (p *pc) write(file, text string) {
	path := onC(p.profile + `\` + file)
	testenv.Must(p.t, os.MkdirAll(filepath.Dir(path), 0o700))
	testenv.Must(p.t, os.WriteFile(path, []byte(strings.ReplaceAll(text, "\n", "\r\n")), 0o600))
}

// read returns a file of the user's folder, or "" if there is none.
func (p *pc) read(file string) string {
	content, _ := os.ReadFile(onC(p.profile + `\` + file))
	return string(content)
}

// exe prepares a Windows program. With random addresses, Linux puts the heap of
// one in some thousands where Wine needs a fixed page, and that process does not start.
func (p *pc) exe(program string, args ...string) *exec.Cmd {
	return p.Program(which(p.t, "setarch"), append([]string{"--addr-no-randomize", "wine", program}, args...)...)
}

func (p *pc) earshot(args ...string) *exec.Cmd {
	return p.exe(p.profile+`\bin\earshot.exe`, args...)
}

func (p *pc) run(args ...string) string {
	p.t.Helper()
	outcome := p.Finish(p.earshot(args...))
	if outcome.Code != 0 {
		p.t.Fatalf("earshot.exe %q: %+v", args, outcome)
	}
	return outcome.Stdout
}

func (p *pc) agent(name string) *testenv.Client {
	return p.Connect(testenv.Peer{}, p.earshot("mcp", "--name", name))
}

// relay answers the stand-ins, on the loopback of this suite's own network.
func (p *pc) relay() (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(p.t, err)
	p.t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func(conn net.Conn) {
				defer conn.Close()
				c := call{gone: func() { _, _ = io.Copy(io.Discard, conn) }}
				if json.NewDecoder(conn).Decode(&c) == nil {
					_ = json.NewEncoder(conn).Encode(p.answer(c))
				}
			}(conn)
		}
	}()
	return listener.Addr().String()
}

// answerAsWSL runs a command in the only distribution, Debian. Like wsl.exe it
// passes on no variable, and adds a notice of its own. Like old ones it speaks UTF-16.
func (p *pc) answerAsWSL(c call) reply {
	utf16 := func(text string) []byte { return []byte(strings.Join(strings.Split(text+"\r\n", ""), "\x00") + "\x00") }
	args := c.Args[1:]
	if slices.Equal(args[:2], []string{"-d", "Debian"}) {
		args = args[2:]
	}
	if args[0] != "--exec" {
		return reply{Stdout: utf16("There is no distribution with the supplied name."), Code: -1}
	}
	cmd := p.inWSL(args[1:]...)
	var stdout, stderr strings.Builder
	cmd.Stdin = strings.NewReader(c.Stdin)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	_ = cmd.Run()
	return reply{Stdout: []byte(stdout.String()), Stderr: append(utf16("wsl: A proxy was detected."), stderr.String()...), Code: cmd.ProcessState.ExitCode()}
}

func (p *pc) inWSL(args ...string) *exec.Cmd {
	return p.wsl.With("EARSHOT_DIR", "EARSHOT_TMUX_SOCKET").Program("/usr/bin/env", args...)
}

// removeLinuxEarshot leaves the distribution only its system's programs.
func (p *pc) removeLinuxEarshot() {
	tools, _ := filepath.Glob(filepath.Join(filepath.Dir(testenv.Binary), "*"))
	for _, path := range tools {
		if path != testenv.Binary {
			_ = os.Symlink(path, filepath.Join(p.Bin, filepath.Base(path)))
		}
	}
	p.wsl.Vars["PATH"] = p.Bin
}
