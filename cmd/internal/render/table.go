package render

import (
	"slices"
	"strings"
)

// columnGap is the space between a table's columns.
const columnGap = 2

// Join puts a separator between the texts that are not empty.
func Join(separator string, texts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" }), separator)
}

// FitParts is [Join] within width columns. It leaves out the last parts whole, and cuts only the first.
func FitParts(separator string, width int, parts ...string) string {
	for len(parts) > 1 && Width(Join(separator, parts...)) > width {
		parts = parts[:len(parts)-1]
	}
	return Fit(Join(separator, parts...), width)
}

// TableWidth is that of a table whose columns have these widths.
func TableWidth(widths []int) int {
	total := -columnGap
	for _, width := range widths {
		if width > 0 {
			total += width + columnGap
		}
	}
	return total
}

// Row cuts or pads each cell to its column's width, and leaves out the columns that have none.
// text/tabwriter would miscount wide characters and colours.
func Row(cells []string, widths []int) string {
	var row strings.Builder
	for column, width := range widths {
		if width > 0 {
			cell := Fit(cells[column], width)
			row.WriteString(cell + strings.Repeat(" ", max(width-Width(cell), 0)+columnGap))
		}
	}
	return strings.TrimRight(row.String(), " ")
}
