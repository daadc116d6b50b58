package control

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

// A connection carries three lines of JSON: the server's challenge, the client's request, and the response.

type challenge struct {
	Nonce string `json:"nonce"`
}

type verb string

const (
	listVerb      verb = "list"
	answerVerb    verb = "answer"
	interruptVerb verb = "interrupt"
)

type request struct {
	Verb verb `json:"verb"`
	// Agent is whom the client means. The session may have taken another name since.
	Agent  string `json:"agent"`
	Dialog string `json:"dialog,omitempty"`
	Answer Answer `json:"answer,omitzero"`
}

type response struct {
	Dialogs    []Dialog `json:"dialogs,omitempty"`
	WasWorking bool     `json:"was_working,omitempty"`
	Error      string   `json:"error,omitempty"`
}

const (
	// proofPatience is how long a client has to prove itself and make its request.
	proofPatience = 3 * time.Second
	// cliPatience is how long a CLI has to act on a request.
	cliPatience = 10 * time.Second
	maxRequest  = 1 << 20
)

// withAddress calls use with an address for a socket's path. An address holds about 100 bytes,
// so on Linux, which can, it goes through an open folder.
func withAddress[T any](socket string, use func(address string) (T, error)) (result T, err error) {
	if runtime.GOOS != "linux" {
		return use(socket)
	}
	folder, err := os.Open(filepath.Dir(socket))
	if err != nil {
		return result, err
	}
	defer folder.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), filepath.Base(socket)))
}
