package web

import (
	"regexp"
	"slices"
	"strings"
)

// passages returns the text around the first match of each word, in the text's order.
func passages(text string, words []string) (found []string) {
	const margin, most = 80, 5
	var spans [][]int
	for _, word := range words[:min(len(words), most)] {
		pattern := regexp.MustCompile("(?i)" + regexp.QuoteMeta(strings.ToValidUTF8(word, "")))
		if match := pattern.FindStringIndex(text); match != nil {
			spans = append(spans, []int{max(0, match[0]-margin), min(len(text), match[1]+margin)})
		}
	}
	slices.SortFunc(spans, slices.Compare)
	for i, span := range spans {
		if i+1 < len(spans) && spans[i+1][0] <= span[1] {
			spans[i+1] = []int{span[0], max(span[1], spans[i+1][1])}
			continue
		}
		found = append(found, strings.ToValidUTF8(text[span[0]:span[1]], ""))
	}
	return found
}
