//go:build unix

package e2e

import (
	"encoding/json"
	"maps"
	"path/filepath"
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

	rowOfFourCells := regexp.MustCompile("(?m)^\\| `(\\w+)` \\|[^|\n]*\\|([^|\n]*)\\|([^|\n]*)\\|$")
	input := regexp.MustCompile("`(\\w+)\\??`")
	fields := resultFields()
	documented := map[string][]string{}
	for _, row := range rowOfFourCells.FindAllStringSubmatch(contentOf(checkout+"docs/tools.md"), -1) {
		var inputs []string
		for _, match := range input.FindAllStringSubmatch(row[2], -1) {
			inputs = append(inputs, match[1])
		}
		slices.Sort(inputs)
		documented[row[1]] = inputs
		for _, match := range input.FindAllStringSubmatch(row[3], -1) {
			if !fields[match[1]] {
				t.Errorf("tools.md gives %s the result %s, and there is no such field", row[1], match[1])
			}
		}
	}
	wantEqual(t, "the tools in tools.md", documented, offered)
}

// resultFields has the JSON names in the packages whose types make up the tools' results.
func resultFields() map[string]bool {
	tag := regexp.MustCompile(`json:"(\w+)`)
	fields := map[string]bool{}
	for _, folder := range []string{"cmd/internal/tools", "cmd/internal/report", "mesh", "mesh/mail", "mesh/view"} {
		files, _ := filepath.Glob(checkout + folder + "/*.go")
		for _, file := range files {
			for _, match := range tag.FindAllStringSubmatch(contentOf(file), -1) {
				fields[match[1]] = true
			}
		}
	}
	return fields
}
