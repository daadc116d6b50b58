//go:build full

// Standin plays, under Wine, the Windows programs that earshot starts. Whatever
// it is named, it reports its call to the test at STANDIN_RELAY and does as it is told.
//
// Named paste.exe, it instead hands the line in PASTE to cmd.exe, as if typed.
package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/windows"
)

func main() {
	// As wsl.exe does, and unlike os.Args, this leaves the splitting to Windows.
	args, err := windows.DecomposeCommandLine(windows.UTF16PtrToString(windows.GetCommandLine()))
	must(err)
	if filepath.Base(args[0]) == "paste.exe" {
		shell := exec.Command("cmd.exe")
		shell.SysProcAttr = &syscall.SysProcAttr{CmdLine: "cmd.exe /c " + os.Getenv("PASTE")}
		must(shell.Run())
		return
	}

	stdin, _ := io.ReadAll(os.Stdin)
	relay, err := net.Dial("tcp", os.Getenv("STANDIN_RELAY"))
	must(err)
	var reply struct {
		Stdout, Stderr []byte
		Code           int
		Spawn          bool
	}
	call := struct {
		Args  []string
		Stdin string
	}{Args: args, Stdin: string(stdin)}
	must(errors.Join(json.NewEncoder(relay).Encode(call), json.NewDecoder(relay).Decode(&reply)))
	if reply.Spawn {
		self, err := os.Executable()
		must(errors.Join(err, exec.Command(self, "child").Run()))
	}
	_, _ = os.Stdout.Write(reply.Stdout)
	_, _ = os.Stderr.Write(reply.Stderr)
	os.Exit(reply.Code)
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
