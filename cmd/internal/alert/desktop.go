package alert

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"html"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"earshot/cmd/internal/state"
)

// A desktop is one system's way to show a notification. The text is always data to its program, and never part of a script.
type desktop struct {
	program string
	// remedy says what to do if the program is missing.
	remedy string
	run    func(ctx context.Context, program, title, body string) error
}

func thisDesktop() desktop {
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease") // CLIs hide WSL's variables from their servers
	return desktopOf(runtime.GOOS, bytes.Contains(bytes.ToLower(kernel), []byte("microsoft")))
}

func desktopOf(system string, isWSL bool) desktop {
	const powershell, fromWSL = "powershell.exe", "/mnt/c/Windows/System32/WindowsPowerShell/v1.0/"
	switch {
	case system == "darwin":
		return desktop{program: "osascript", remedy: "put /usr/bin on the PATH", run: showOnMac}
	case system == "windows", isWSL:
		d := desktop{program: powershell, remedy: "put Windows PowerShell on the PATH", run: showOnWindows}
		if isWSL && d.check() != nil {
			d.program = fromWSL + powershell
		}
		return d
	}
	return desktop{program: "notify-send", remedy: "install it, from the package libnotify-bin or libnotify", run: showOnLinux}
}

func (d desktop) check() error {
	if _, err := state.LookPath(d.program); err != nil {
		return fmt.Errorf("alerts on the desktop need %s: %s", d.program, d.remedy)
	}
	return nil
}

func (d desktop) show(ctx context.Context, title, body string) error {
	err := d.run(ctx, d.program, title, body)
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("%s showed nothing (%w): it needs a desktop that you are logged in to", d.program, err)
	}
	return nil
}

// showOnLinux escapes the body, in which notify-send reads backslashes and the desktop reads markup.
func showOnLinux(ctx context.Context, program, title, body string) error {
	body = strings.NewReplacer(`\`, `\\`, "&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(body)
	cmd := command(ctx, program, "--app-name=earshot", "--", title, body)
	const bus = "DBUS_SESSION_BUS_ADDRESS"
	if os.Getenv(bus) == "" { // some CLIs hide it from their servers
		cmd.Env = append(cmd.Env, fmt.Sprintf("%s=unix:path=/run/user/%d/bus", bus, os.Getuid()))
	}
	return cmd.Run()
}

// showOnMac opens a small window. A banner needs Script Editor's permission to notify, and without that shows nothing and reports no failure.
func showOnMac(ctx context.Context, program, title, body string) error {
	const script = "on run {heading, body}\ndisplay alert heading message body giving up after 3600\nend run"
	cmd := command(context.WithoutCancel(ctx), program, "-e", script, title, body) // no title starts with a dash
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	select {
	case err := <-ended:
		return err
	case <-time.After(2 * time.Second): // the window is open, and its process stays until that closes
		return nil
	}
}

// toastScript reads a toast's XML from stdin, in base64, which no code page changes. Only a registered program may show one, so it speaks as PowerShell.
const toastScript = `$ErrorActionPreference = 'Stop'; ` +
	`$xml = [Windows.Data.Xml.Dom.XmlDocument, Windows.Data.Xml.Dom.XmlDocument, ContentType = WindowsRuntime]::new(); ` +
	`$xml.LoadXml([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String([Console]::In.ReadToEnd()))); ` +
	`$toast = [Windows.UI.Notifications.ToastNotification, Windows.UI.Notifications, ContentType = WindowsRuntime]::new($xml); ` +
	`[Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]::CreateToastNotifier(` +
	`'{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe').Show($toast)`

func showOnWindows(ctx context.Context, program, title, body string) error {
	const layout = `<toast><visual><binding template="ToastGeneric"><text>%s</text><text>%s</text></binding></visual></toast>`
	toast := fmt.Sprintf(layout, inXML(title), inXML(body))
	cmd := command(ctx, program, "-NoProfile", "-NonInteractive", "-Command", toastScript)
	cmd.Stdin = strings.NewReader(base64.StdEncoding.EncodeToString([]byte(toast)))
	return cmd.Run()
}

// inXML also replaces the two characters that inert text can hold and XML cannot.
func inXML(text string) string {
	return html.EscapeString(strings.NewReplacer("\ufffe", "\ufffd", "\uffff", "\ufffd").Replace(text))
}
