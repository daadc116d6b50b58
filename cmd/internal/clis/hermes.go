package clis

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// Hermes is supported from its documentation alone.
func init() {
	support(&cli{name: "hermes", title: "Hermes", client: "mcp", behavior: hermesBehavior, register: registerHermes, oneShot: func(r *run) error {
		// Hermes has no read-only mode. Naming its default toolset leaves MCP servers out.
		r.args = strings.Fields("chat -Q --toolsets hermes-cli --query-file -")
		return nil
	}})
}

// hermesBehavior also applies to any other client that keeps the Python SDK's default name.
func hermesBehavior() Behavior {
	return Behavior{NeverCancels: true, LongestWait: 110 * time.Second}
}

func registerHermes(in *installer) error {
	file := filepath.Join(settingsDir("HERMES_HOME", ".hermes"), "config.yaml")
	old, err := readServer(file)
	entry := in.entry(old)
	if err != nil {
		return in.failure(file, err, snippet(file, entry))
	}
	in.note("Hermes trusts a server as a whole, so `ask` needs no approval there. " + cannotWake)
	if in.Remove && old == nil || !in.Remove && old.equal(entry) {
		return nil
	}
	return in.edit("the server", file, snippet(file, entry), func(text []byte) ([]byte, error) {
		var doc, fields yaml.Node
		if err := errors.Join(yaml.Unmarshal(text, &doc), fields.Encode(entry)); err != nil {
			return nil, err
		}
		if len(doc.Content) == 0 || doc.Content[0].Kind != yaml.MappingNode { // nothing but comments
			return []byte(strings.TrimLeft(string(text)+"\n", "\n") + snippet(file, entry)), nil
		}
		root := doc.Content[0]
		servers := yamlMember(root, "mcp_servers")
		if in.Remove {
			if dropYAML(servers, "earshot"); len(servers.Content) == 0 {
				doc.FootComment = strings.TrimSpace(dropYAML(root, "mcp_servers") + "\n" + doc.FootComment)
			}
		} else {
			ours := yamlMember(servers, "earshot")
			for _, key := range []string{"command", "args", "env"} {
				dropYAML(ours, key)
			}
			ours.Content = append(fields.Content, ours.Content...)
		}
		return encodeYAML(&doc)
	})
}

// yamlMember returns the mapping under a key, making one if there is none.
func yamlMember(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			if len(pair[1].Content) == 0 {
				pair[1].Kind, pair[1].Tag, pair[1].Style = yaml.MappingNode, "", 0
			}
			return pair[1]
		}
	}
	mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, &yaml.Node{Kind: yaml.MappingNode})
	return mapping.Content[len(mapping.Content)-1]
}

// dropYAML removes a key from a mapping and returns the comments around it.
func dropYAML(mapping *yaml.Node, key string) string {
	for i := 0; i < len(mapping.Content); i += 2 {
		if node := mapping.Content[i]; node.Value == key {
			mapping.Content = slices.Delete(mapping.Content, i, i+2)
			return node.HeadComment + "\n" + node.FootComment
		}
	}
	return ""
}
