// Empty is the least that a Go program can cost to start.
package main

func main() {}
