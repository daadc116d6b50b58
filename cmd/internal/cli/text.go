package cli

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"earshot/cmd/internal/configfile"
)

// NewUUID returns a random id, for a CLI that can be told which its session is to have.
func NewUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:])  // it never fails
	b[6] = b[6]&0x0f | 0x40 // version 4
	b[8] = b[8]&0x3f | 0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// ShortID fits into a socket's name, whatever the text.
func ShortID(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// JSONText encodes a value that is known to have an encoding.
func JSONText(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// IndentedJSON is JSONText for a whole file, which a person may read.
func IndentedJSON(value any) string { return configfile.EncodeJSON(value, "", "  ") + "\n" }
