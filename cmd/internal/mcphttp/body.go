package mcphttp

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"earshot/cmd/internal/tools"
)

// ReadBody returns a request's body, or answers with the refusal. One that is
// announced as too long is refused before any of it is read.
func ReadBody(w http.ResponseWriter, r *http.Request) (body []byte, ok bool) {
	if r.ContentLength > tools.MaxRequest {
		http.Error(w, tools.OverMaxRequest, http.StatusRequestEntityTooLarge)
		return nil, false
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, tools.MaxRequest))
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		http.Error(w, tools.OverMaxRequest, http.StatusRequestEntityTooLarge)
		return nil, false
	}
	if err != nil {
		http.Error(w, "the body broke off: send it again", http.StatusBadRequest)
		return nil, false
	}
	return bytes.TrimPrefix(body, []byte("\ufeff")), true
}

// readMessage returns a request's body as one line of JSON, or answers with the refusal.
func readMessage(w http.ResponseWriter, r *http.Request) (message []byte, ok bool) {
	body, ok := ReadBody(w, r)
	if !ok {
		return nil, false
	}
	var line bytes.Buffer
	if err := json.Compact(&line, body); err != nil || line.Bytes()[0] != '{' {
		http.Error(w, "the body is not one JSON object: post one JSON-RPC message at a time", http.StatusBadRequest)
		return nil, false
	}
	if why := tools.WhyTooComplex(line.Bytes()); why != "" {
		http.Error(w, why, http.StatusRequestEntityTooLarge)
		return nil, false
	}
	return line.Bytes(), true
}
