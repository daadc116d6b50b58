package mcpstdio

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"regexp"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdkjson "github.com/segmentio/encoding/json"

	"earshot/cmd/internal/tools"
	"earshot/logs"
)

// idWindow is how many bytes at each end of a bad request are searched for its id.
const idWindow = 256

// A protocolError is the answer to a line that cannot be served. The connection lives on.
type protocolError struct {
	// id is nil if the line has none that can be read.
	id     json.RawMessage
	code   int64
	reason string
}

func invalidRequest(id json.RawMessage, reason string) *protocolError {
	return &protocolError{id: id, code: jsonrpc.CodeInvalidRequest, reason: reason}
}

func (e *protocolError) Error() string { return e.reason }

// line leaves out an unknown id, since MCP forbids the null that plain JSON-RPC has there.
func (e *protocolError) line() []byte {
	type response struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id,omitempty"`
		Error   jsonrpc.Error   `json:"error"`
	}
	return logs.Encode(response{Version: "2.0", ID: e.id, Error: jsonrpc.Error{Code: e.code, Message: e.reason}})
}

// readRequest returns the next request or notification, a *protocolError, or the error that ended the input.
func readRequest(in *bufio.Reader) (*jsonrpc.Request, error) {
	for {
		line, err := readLine(in)
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		if len(line) == 0 && err != nil {
			return nil, err
		}
		if len(line) == 0 {
			continue
		}
		if request, err := decodeRequest(line); request != nil || err != nil {
			return request, err
		}
	}
}

// A wireMessage is a request, a notification or a response.
type wireMessage struct {
	Version string          `json:"jsonrpc"`
	ID      any             `json:"id"`
	Method  *string         `json:"method"`
	Params  json.RawMessage `json:"params"`
	Result  json.RawMessage `json:"result"`
	Error   *jsonrpc.Error  `json:"error"`
}

// decodeRequest returns nil for a response, which gets no answer.
// It uses the SDK's parser directly, since [jsonrpc.DecodeMessage] allocates 64 kB for each line.
func decodeRequest(line []byte) (*jsonrpc.Request, error) {
	if !json.Valid(line) {
		return nil, &protocolError{code: jsonrpc.CodeParseError, reason: "the line is not JSON: send one JSON-RPC message a line"}
	}
	if why := tools.WhyTooComplex(line); why != "" {
		return nil, invalidRequest(findID(line, line), why)
	}
	var message wireMessage
	_, err := sdkjson.Parse(line, &message, sdkjson.DontMatchCaseInsensitiveStructFields)
	id, idErr := jsonrpc.MakeID(message.ID)
	isResponse := id.IsValid() && (message.Result != nil || message.Error != nil)
	if err != nil || idErr != nil || message.Version != "2.0" || message.Method == nil && !isResponse {
		return nil, invalidRequest(findID(line, line), `the line is not a JSON-RPC request: send one object a line, with "jsonrpc":"2.0" and a method`)
	}
	if message.Method == nil {
		return nil, nil
	}
	return &jsonrpc.Request{ID: id, Method: *message.Method, Params: message.Params}, nil
}

// readLine passes over a line that is too long, and returns a *protocolError for it.
func readLine(in *bufio.Reader) ([]byte, error) {
	var line, tail []byte
	for {
		part, err := in.ReadSlice('\n')
		if len(line) <= tools.MaxRequest {
			line = append(line, part...)
			tail = lastBytes(line)
		} else {
			tail = append(bytes.Clone(lastBytes(tail)), part...)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if len(line) > tools.MaxRequest {
			return nil, invalidRequest(findID(line, tail), tools.OverMaxRequest)
		}
		return line, err
	}
}

func lastBytes(text []byte) []byte { return text[max(0, len(text)-idWindow):] }

// findID looks for a request's id among its first and last fields, so that its sender is not left waiting.
func findID(head, tail []byte) json.RawMessage {
	const id = `"id"\s*:\s*(0|-?[1-9]\d{0,17}|"[\w .:-]{0,100}")\s*`
	leading := regexp.MustCompile(`^\s*\{[^{\[]*?` + id + `[,}]`)
	trailing := regexp.MustCompile(id + `(,[^{}\]]*)?\}\s*$`)
	if found := leading.FindSubmatch(head[:min(len(head), idWindow)]); found != nil {
		return found[1]
	}
	if found := trailing.FindSubmatch(lastBytes(tail)); found != nil {
		return found[1]
	}
	return nil
}
