package tools

// The limits of one request, which every transport applies before it decodes it.
const (
	// MaxRequest, in bytes, holds the longest message with every byte escaped.
	MaxRequest = 8 << 20
	// MaxValues keeps out a request of many small values, each of which takes far more room once decoded.
	MaxValues = 20_000
	// MaxDepth is the SDK's own. Its parser goes over a value once for each level around it.
	MaxDepth = 1000
)

// OverMaxRequest is what a client is told of a request that is too long.
const OverMaxRequest = "the request is over the limit of 8 MiB, and a message holds at most 1 MiB: put the text in a file and send the path"

// WhyTooComplex returns what a client is told of valid JSON that is over MaxValues or MaxDepth, or "".
func WhyTooComplex(request []byte) string {
	if len(request) <= 2*MaxDepth {
		return ""
	}
	values, depth := measure(request)
	switch {
	case values > MaxValues:
		return "the request is over the limit of 20,000 values: send less at a time"
	case depth > MaxDepth:
		return "the request is over the limit of 1,000 levels: nest its values less deeply"
	}
	return ""
}

// measure counts commas and opening brackets as values, which is near enough.
func measure(request []byte) (values, deepest int) {
	depth := 0
	inString := false
	for i := 0; i < len(request); i++ {
		switch c := request[i]; {
		case c == '\\':
			i++ // the escaped byte means nothing
		case c == '"':
			inString = !inString
		case inString:
		case c == ',':
			values++
		case c == '[', c == '{':
			values++
			depth++
			deepest = max(deepest, depth)
		case c == ']', c == '}':
			depth--
		}
	}
	return values, deepest
}
