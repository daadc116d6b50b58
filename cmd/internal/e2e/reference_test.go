//go:build unix

package e2e

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"testing"

	"earshot/cmd/internal/testenv"
)

func TestTheReferenceHasEachToolAndInputAndNoOther(t *testing.T) {
	t.Parallel()
	var list struct {
		Tools []struct {
			Name        string
			InputSchema struct{ Properties map[string]json.RawMessage }
		}
	}
	testenv.Must(t, json.Unmarshal(testenv.New(t).Agent("ann").Request("tools/list", nil).Await().Result, &list))
	offered := map[string][]string{}
	for _, tool := range list.Tools {
		offered[tool.Name] = slices.Sorted(maps.Keys(tool.InputSchema.Properties))
	}

	rowOfFourCells := regexp.MustCompile("(?m)^\\| `(\\w+)` \\|[^|\n]*\\|([^|\n]*)\\|[^|\n]*\\|$")
	input := regexp.MustCompile("`(\\w+)\\??`")
	documented := map[string][]string{}
	for _, row := range rowOfFourCells.FindAllStringSubmatch(contentOf(checkout+"docs/tools.md"), -1) {
		var inputs []string
		for _, match := range input.FindAllStringSubmatch(row[2], -1) {
			inputs = append(inputs, match[1])
		}
		slices.Sort(inputs)
		documented[row[1]] = inputs
	}
	wantEqual(t, "the tools in tools.md", documented, offered)
}
