package tmuxctl

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// InWSL is true on Windows, where tmux and its panes run in a WSL distribution.
// Sockets and panes' commands are then Linux paths, which [Session.Shell] can find out.
const InWSL = runtime.GOOS == "windows"

// ErrNoWSL is returned on Windows when the distribution is missing or does not start.
var ErrNoWSL = errors.New("WSL is not ready")

// Shell runs a sh script with arguments in the session's WSL distribution, and returns its output.
func (s Session) Shell(ctx context.Context, script string, args ...string) (string, error) {
	set := "set --"
	for _, arg := range args {
		set += " " + quoteForSh(arg)
	}
	cmd := s.wslProcess(ctx, "sh")
	cmd.Stdin = strings.NewReader(set + "\n" + script)
	out, err := output(ctx, cmd)
	if refused, ok := errors.AsType[refusal](err); ok {
		return "", fmt.Errorf("%w (%s)", ErrNoWSL, strings.Join(strings.Fields(string(refused)), " "))
	}
	return out, err
}

// wslCommand uses --exec, after which arguments arrive as they are. Otherwise a shell would read them.
func (s Session) wslCommand(args ...string) []string {
	if s.Distro == "" {
		return append([]string{"wsl.exe", "--exec"}, args...)
	}
	return append([]string{"wsl.exe", "-d", s.Distro, "--exec"}, args...)
}

func (s Session) wslProcess(ctx context.Context, args ...string) *exec.Cmd {
	words := s.wslCommand(args...)
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	if cmd.Err != nil || !hasDistribution() {
		cmd.Err = fmt.Errorf("%w (no distribution is installed)", ErrNoWSL)
	}
	cmd.Dir = os.Getenv("SystemRoot")
	// Only the variables that WSLENV lists reach Linux.
	cmd.Env = append(os.Environ(), "WSLENV=", "WSL_UTF8=1")
	return cmd
}

// complaintInWSL drops the notices that wsl.exe adds to any program's stderr. Its
// own failures go to stdout, and in UTF-16 from versions that predate WSL_UTF8.
func complaintInWSL(stdout, stderr string, failed bool) string {
	notices := regexp.MustCompile(`(?m)^(wsl:|<\d>WSL) .*\s*`)
	stderr = notices.ReplaceAllString(fromWSL(stderr), "")
	if stderr == "" && failed {
		return fromWSL(stdout)
	}
	return stderr
}

// fromWSL decodes the lines of wsl.exe's own, which end in a NUL and come before the program's.
func fromWSL(output string) string {
	end := strings.LastIndexByte(output, 0) + 1
	own, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().String(output[:end]) // it replaces what is not valid
	return own + output[end:]
}

// wslAttachCommand writes a line that PowerShell and cmd read alike.
func (s Session) wslAttachCommand(script []command) string {
	// No quoting hides these from both shells, so tmux gets them in its own language, as octal escapes.
	if strings.ContainsAny(strings.Join(arguments(script), ""), "$`%!\"\\“”„") {
		script = []command{{"start-server"}, {"if-shell", "-F", "1", octalSource(script)}}
	}
	words := s.wslCommand(slices.Concat([]string{"tmux"}, s.serverFlags(), arguments(script))...)
	plain := regexp.MustCompile(`^[\w/.:=-]+$`)
	for i, word := range words {
		if !plain.MatchString(word) {
			words[i] = `"` + word + `"`
		}
	}
	return strings.Join(words, " ")
}

// octalSource is like source, but uses no quotes: each special byte is an octal escape.
func octalSource(script []command) string {
	special := regexp.MustCompile(`[^\w/.=-]`)
	escape := func(arg string) string { return special.ReplaceAllStringFunc(arg, octal) }
	return strings.Join(spellOut(script, escape), " ")
}

func octal(text string) string {
	var out strings.Builder
	for _, b := range []byte(text) {
		fmt.Fprintf(&out, `\%03o`, b)
	}
	return out.String()
}
