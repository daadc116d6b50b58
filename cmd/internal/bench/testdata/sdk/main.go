// Sdk is the least that a Go program with the MCP library can cost to start.
package main

import _ "github.com/modelcontextprotocol/go-sdk/mcp"

func main() {}
