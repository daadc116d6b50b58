// Libraries starts earshot's four costliest libraries, and has no code of its own.
package main

import (
	_ "charm.land/bubbletea/v2"
	_ "github.com/modelcontextprotocol/go-sdk/mcp"
	_ "github.com/nats-io/nats.go/jetstream"
	_ "go.yaml.in/yaml/v3"
)

func main() {}
