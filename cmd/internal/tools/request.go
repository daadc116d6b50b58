package tools

// The limits of one request, which every transport applies before it decodes it.
const (
	// MaxRequest, in bytes, holds the longest message with every byte escaped.
	MaxRequest = 8 << 20
	// MaxValues keeps out a request of many small values, each of which takes far more room once decoded.
	MaxValues = 20_000
)

// What a client is told of a request that is over a limit.
const (
	OverMaxRequest = "the request is over the limit of 8 MiB, and a message holds at most 1 MiB: put the text in a file and send the path"
	OverMaxValues  = "the request is over the limit of 20,000 values: send less at a time"
)

// TooManyValues reports whether valid JSON is over MaxValues.
func TooManyValues(request []byte) bool {
	return len(request) > MaxValues && countValues(request) > MaxValues
}

// countValues counts commas and opening brackets, which is near enough.
func countValues(request []byte) int {
	count := 0
	inString := false
	for i := 0; i < len(request); i++ {
		switch request[i] {
		case '\\':
			i++ // the escaped byte means nothing
		case '"':
			inString = !inString
		case ',', '[', '{':
			if !inString {
				count++
			}
		}
	}
	return count
}
