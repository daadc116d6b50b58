// Package typo tells whether one word looks like a mistyping of another.
package typo

// OneApart reports whether one wrong, missing or extra character, or two swapped ones, turn a into b.
func OneApart(a, b string) bool {
	if a == b {
		return false
	}
	// Drop the start and the end that they share, and look at what is left.
	x, y := []rune(a), []rune(b)
	for len(x) > 0 && len(y) > 0 && x[0] == y[0] {
		x, y = x[1:], y[1:]
	}
	for len(x) > 0 && len(y) > 0 && x[len(x)-1] == y[len(y)-1] {
		x, y = x[:len(x)-1], y[:len(y)-1]
	}
	swapped := len(x) == 2 && len(y) == 2 && x[0] == y[1] && x[1] == y[0]
	return swapped || len(x) <= 1 && len(y) <= 1
}
