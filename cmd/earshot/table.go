package main

import (
	"strings"

	"earshot/cmd/internal/render"
)

const columnGap = 2

// columnWidths counts a terminal's cells, which text/tabwriter cannot do for wide characters.
func columnWidths(rows [][]string) []int {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for column, cell := range row {
			widths[column] = max(widths[column], render.Width(cell))
		}
	}
	return widths
}

func tableWidth(rows [][]string) int {
	total := -columnGap
	for _, width := range columnWidths(rows) {
		total += width + columnGap
	}
	return total
}

// alignRow pads a row's cells, each of which passes through colour.
func alignRow(row []string, widths []int, colour func(column int, cell string) string) string {
	var line strings.Builder
	for column, cell := range row {
		line.WriteString(colour(column, cell) + strings.Repeat(" ", widths[column]-render.Width(cell)+columnGap))
	}
	return strings.TrimRight(line.String(), " ")
}
