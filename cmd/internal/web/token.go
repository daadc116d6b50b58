package web

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"earshot/logs/confined"
)

// Token returns the folder's token, and makes one if there is none.
func Token(dir string) (string, error) {
	path := confined.Root(dir).Join("token")
	if err := path.Dir().MkdirAll(); err != nil {
		return "", err
	}
	if err := path.CreateFile([]byte(rand.Text() + "\n")); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	content, err := path.ReadFile()
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff"))
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%s must hold one word of ASCII: delete it to get a new token", path)
	}
	return token, nil
}
