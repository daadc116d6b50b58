package tools

import (
	"context"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/refusal"
	"earshot/cmd/internal/state"
)

// isWithheld reports whether a tool is kept from a client, because it would spend money with nobody asked.
func (t tool) isWithheld(clientName string) bool {
	return t.has(spendsMoney) && clis.Hosts.BehaviorOf(clientName).AsksNoApproval && state.AskWithoutApproval.Current().Value != state.On
}

func errWithheld(t tool) error {
	return refusal.Errorf("%s spends money, and your CLI would not ask the person first. Use send instead; or the person can set %s = \"on\" in earshot's config.toml",
		t.name, state.AskWithoutApproval.Name)
}

// withhold is middleware that takes such tools off a client's list.
func (s Set) withhold(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		listRequest, isList := request.(*mcp.ListToolsRequest)
		list, isListed := result.(*mcp.ListToolsResult)
		if !isList || !isListed || err != nil {
			return result, err
		}
		for _, t := range s.tools {
			if t.isWithheld(nameOf(listRequest.ClientInfo())) {
				list.Tools = slices.DeleteFunc(list.Tools, func(listed *mcp.Tool) bool { return listed.Name == t.name })
			}
		}
		return list, nil
	}
}
