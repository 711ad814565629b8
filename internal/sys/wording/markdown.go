package wording

import (
	"fmt"
	"strings"
)

// Table writes Markdown. A heading that ends in a colon marks a column of numbers.
func Table(headings []string, rows [][]string) string {
	var table strings.Builder
	ruler := "|"
	for _, heading := range headings {
		heading, numeric := strings.CutSuffix(heading, ":")
		fmt.Fprintf(&table, "| %s ", heading)
		if numeric {
			ruler += "--:|"
		} else {
			ruler += "---|"
		}
	}
	table.WriteString("|\n" + ruler)
	escape := strings.NewReplacer("|", `\|`, "\n", " ")
	for _, row := range rows {
		table.WriteString("\n|")
		for _, cell := range row {
			fmt.Fprintf(&table, " %s |", escape.Replace(cell))
		}
	}
	return table.String()
}

// Code marks text as a Markdown code span.
func Code(text string) string {
	switch {
	case text == "":
		return ""
	case strings.Contains(text, "`"):
		return "`` " + text + " ``"
	default:
		return "`" + text + "`"
	}
}

// Verbatim is Markdown that shows lines as they are. Nothing in them can end an indented block.
func Verbatim(lines string) string {
	return "    " + strings.ReplaceAll(strings.TrimRight(lines, "\n"), "\n", "\n    ")
}
