package mcpstdio

import (
	"strings"
	"testing"

	"earshot/cmd/internal/tools"
)

func TestALineIsARequestAResponseOrRefused(t *testing.T) {
	nested := func(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }
	const request, response, notJSONRPC, tooDeep = "a request", "a response", "not a JSON-RPC request", "1,000 levels"
	for _, c := range []struct{ fields, want string }{
		{`"id":1,"method":"ping"`, request},
		{`"id":null,"method":"ping"`, request},
		{`"id":1,"method":""`, request},
		{`"id":"` + "\xff" + `","method":"ping"`, request},
		{`"id":1,"result":null`, response},
		{`"id":1,"method":null,"error":{"code":1}`, response},
		{`"result":{}`, notJSONRPC},
		{`"id":1,"error":null`, notJSONRPC},
		{`"id":1,"method":null`, notJSONRPC},
		{`"id":1,"Method":"ping"`, notJSONRPC},
		{`"id":1e999,"method":"ping"`, notJSONRPC},
		{`"id":[],"method":"ping"`, notJSONRPC},
		{`"method":"ping","jsonrpc":"1.0"`, notJSONRPC},
		{`"method":"ping","params":` + nested(tools.MaxDepth-1) + `,"more":[]`, request},
		{`"method":"ping","params":"\"` + nested(tools.MaxDepth) + `"`, request},
		{`"method":"ping","params":` + nested(tools.MaxDepth), tooDeep},
		{`"method":"ping","id":` + nested(tools.MaxDepth), tooDeep},
	} {
		decoded, err := decodeRequest([]byte(`{"jsonrpc":"2.0",` + c.fields + "}"))
		got := response
		switch {
		case err != nil:
			got = err.Error()
		case decoded != nil:
			got = request
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%.60s: got %q, want %q", c.fields, got, c.want)
		}
	}
}
