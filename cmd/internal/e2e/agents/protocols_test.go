//go:build full && linux

package agents

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// A protocol is one vendor's model API, reduced to what the script needs.
type protocol struct {
	cli   string // if empty, many speak it, and the URL begins with the name
	path  string // part of its URL
	read  func(body []byte) []entry
	write func(w io.Writer, r reply)
}

type object = map[string]any

var protocols = []protocol{
	{cli: "claude", path: "/v1/messages", read: readAnthropic, write: writeAnthropic},
	{cli: "codex", path: "/v1/responses", read: readResponses, write: writeResponses},
	{cli: "gemini", path: "enerateContent", read: readGemini, write: writeGemini},
	{path: "/v1/chat/completions", read: readChat, write: writeChat},
}

func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func event(w io.Writer, kind string, fields object) {
	fields["type"] = kind
	fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, encode(fields))
}

// textOf joins all the strings in a JSON value.
func textOf(value any) string {
	var parts []string
	switch value := value.(type) {
	case string:
		return value
	case []any:
		for _, item := range value {
			parts = append(parts, textOf(item))
		}
	case object:
		for _, item := range value {
			parts = append(parts, textOf(item))
		}
	}
	return strings.Join(parts, "\n")
}

func roleOf(name string) role {
	if name == "assistant" || name == "model" {
		return fromModel
	}
	return fromUser
}

func readAnthropic(body []byte) (entries []entry) {
	var request struct {
		System   any
		Messages []struct {
			Role    string
			Content any
		}
	}
	_ = json.Unmarshal(body, &request)
	entries = append(entries, entry{role: fromSystem, text: textOf(request.System)})
	for _, message := range request.Messages {
		blocks, isList := message.Content.([]any)
		if !isList {
			blocks = []any{message.Content}
		}
		for _, block := range blocks {
			role := roleOf(message.Role)
			if fields, _ := block.(object); fields["type"] == "tool_result" {
				role = fromTool
			}
			entries = append(entries, entry{role: role, text: textOf(block)})
		}
	}
	return entries
}

func writeAnthropic(w io.Writer, r reply) {
	usage := object{"input_tokens": 1, "output_tokens": 1}
	event(w, "message_start", object{"message": object{"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": "mock", "content": []any{}, "usage": usage}})
	stop := "end_turn"
	for i, r := range append([]reply{r}, r.beside...) {
		block := object{"type": "text", "text": ""}
		delta := object{"type": "text_delta", "text": r.text}
		if r.tool != "" {
			if r.earshot {
				r.tool = "mcp__earshot__" + r.tool
			}
			block = object{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": r.tool, "input": object{}}
			delta = object{"type": "input_json_delta", "partial_json": encode(r.args)}
			stop = "tool_use"
		}
		event(w, "content_block_start", object{"index": i, "content_block": block})
		event(w, "content_block_delta", object{"index": i, "delta": delta})
		event(w, "content_block_stop", object{"index": i})
	}
	event(w, "message_delta", object{"delta": object{"stop_reason": stop}, "usage": usage})
	event(w, "message_stop", object{})
}

func readResponses(body []byte) (entries []entry) {
	var request struct {
		Instructions string
		Input        []object
	}
	_ = json.Unmarshal(body, &request)
	entries = append(entries, entry{role: fromSystem, text: request.Instructions})
	for _, item := range request.Input {
		role := roleOf(textOf(item["role"]))
		switch item["type"] {
		case "function_call":
			role = fromModel
		case "function_call_output":
			role = fromTool
		}
		entries = append(entries, entry{role: role, text: textOf(item)})
	}
	return entries
}

func writeResponses(w io.Writer, r reply) {
	response := object{"id": rand.Text()}
	event(w, "response.created", object{"response": response})
	for _, r := range append([]reply{r}, r.beside...) {
		item := object{"type": "message", "role": "assistant", "id": "msg_" + rand.Text(), "content": []any{object{"type": "output_text", "text": r.text}}}
		if r.tool != "" {
			item = object{"type": "function_call", "call_id": rand.Text(), "name": r.tool, "arguments": encode(r.args)}
			if r.earshot {
				r.namespace = "mcp__earshot"
			}
			if r.namespace != "" {
				item["namespace"] = r.namespace
			}
		}
		event(w, "response.output_item.done", object{"item": item})
	}
	event(w, "response.completed", object{"response": response})
}

func readGemini(body []byte) (entries []entry) {
	var request struct {
		SystemInstruction any
		Contents          []struct {
			Role  string
			Parts []object
		}
	}
	_ = json.Unmarshal(body, &request)
	entries = append(entries, entry{role: fromSystem, text: textOf(request.SystemInstruction)})
	for _, content := range request.Contents {
		for _, part := range content.Parts {
			role := roleOf(content.Role)
			if part["functionResponse"] != nil {
				role = fromTool
			}
			entries = append(entries, entry{role: role, text: textOf(part)})
		}
	}
	return entries
}

func writeGemini(w io.Writer, r reply) {
	part := object{"text": r.text}
	if r.tool != "" {
		if r.earshot {
			r.tool = "mcp_earshot_" + r.tool
		}
		part = object{"functionCall": object{"name": r.tool, "args": r.args}}
	}
	answer := encode(object{"candidates": []any{object{"content": object{"role": "model", "parts": []any{part}}, "finishReason": "STOP"}}})
	if r.whole {
		fmt.Fprint(w, answer)
		return
	}
	fmt.Fprintf(w, "data: %s\n\n", answer)
}

func readChat(body []byte) (entries []entry) {
	var request struct{ Messages []object }
	_ = json.Unmarshal(body, &request)
	for _, message := range request.Messages {
		role := roleOf(textOf(message["role"]))
		switch message["role"] {
		case "system":
			role = fromSystem
		case "tool":
			role = fromTool
		}
		entries = append(entries, entry{role: role, text: textOf(message)})
	}
	return entries
}

func writeChat(w io.Writer, r reply) {
	delta := object{"role": "assistant", "content": r.text}
	stop := "stop"
	if r.tool != "" {
		var calls []object
		for i, c := range append([]reply{r}, r.beside...) {
			calls = append(calls, object{"index": i, "id": cmp.Or(c.id, rand.Text()), "type": "function", "function": object{"name": c.tool, "arguments": encode(c.args)}})
		}
		delta = object{"role": "assistant", "tool_calls": calls}
		stop = "tool_calls"
	}
	for _, choice := range []object{{"index": 0, "delta": delta}, {"index": 0, "delta": object{}, "finish_reason": stop}} {
		fmt.Fprintf(w, "data: %s\n\n", encode(object{"id": "mock", "object": "chat.completion.chunk", "created": 1, "model": "mock", "choices": []any{choice}}))
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}
