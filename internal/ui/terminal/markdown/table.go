package markdown

import (
	"slices"
	"strings"

	"lathe/internal/ui/terminal/text"
)

const (
	gutter = 2
	// narrowest is the least to which a column is squeezed before the table gives way to a list.
	narrowest = 12
)

// alignments reads a table's second line, and gives for each column the halves
// of its spare room that go to the left. It is nil for any other line.
func alignments(line string) (halves []int) {
	for _, cell := range cells(line) {
		switch {
		case !strings.Contains(cell, "-") || strings.Trim(cell, ":-") != "":
			return nil
		case !strings.HasSuffix(cell, ":"):
			halves = append(halves, 0)
		case strings.HasPrefix(cell, ":"):
			halves = append(halves, 1)
		default:
			halves = append(halves, 2)
		}
	}
	return halves
}

func cells(line string) (found []string) {
	line = strings.TrimPrefix(strings.TrimSpace(line), "|")
	for start, at := 0, 0; start < len(line); at++ {
		if at == len(line) || line[at] == '|' && (at == 0 || line[at-1] != '\\') {
			found = append(found, strings.ReplaceAll(strings.TrimSpace(line[start:at]), `\|`, "|"))
			start = at + 1
		}
	}
	return found
}

func table(lines []string, width int) (rows []text.Line) {
	var grid [][]text.Line
	var widths []int
	for _, line := range slices.Concat(lines[:1], lines[2:]) {
		var record []text.Line
		for i, source := range cells(line) {
			cell, _ := inline(source)
			record = append(record, cell)
			if i == len(widths) {
				widths = append(widths, 1)
			}
			widths[i] = max(widths[i], cell.Width())
		}
		grid = append(grid, record)
	}
	for i, record := range grid {
		grid[i] = append(record, make([]text.Line, len(widths)-len(record))...)
	}
	if !squeeze(widths, width) {
		return list(grid, width)
	}
	halves := append(alignments(lines[1]), make([]int, len(widths))...)
	rule := make([]text.Line, len(widths))
	for i, w := range widths {
		grid[0][i] = grid[0][i].With(text.Bold)
		rule[i] = text.S(text.Muted, strings.Repeat("─", w))
	}
	for _, record := range slices.Insert(grid, 1, rule) {
		rows = append(rows, across(record, widths, halves)...)
	}
	return rows
}

// squeeze narrows the widest columns until all fit, and reports whether they do.
func squeeze(widths []int, room int) bool {
	over := gutter*(len(widths)-1) - room
	for i := range widths {
		widths[i] = min(widths[i], room)
		over += widths[i]
	}
	for ; over > 0 && len(widths) > 0; over-- {
		widest := slices.Index(widths, slices.Max(widths))
		widths[widest]--
		if widths[widest] < narrowest {
			return false
		}
	}
	return room > 0
}

// across sets one record, on as many rows as its tallest cell takes.
func across(record []text.Line, widths, halves []int) (rows []text.Line) {
	left := 0
	for i, cell := range record {
		for j, part := range cell.Wrap(widths[i]) {
			if j == len(rows) {
				rows = append(rows, nil)
			}
			if part != nil {
				rows[j] = text.Join(rows[j].Pad(left+(widths[i]-part.Width())*halves[i]/2), part)
			}
		}
		left += widths[i] + gutter
	}
	return rows
}

// list sets each record as lines of "heading: value".
func list(grid [][]text.Line, width int) (rows []text.Line) {
	for n, record := range grid[1:] {
		if n > 0 {
			rows = append(rows, nil)
		}
		for i, cell := range record {
			rows = append(rows, text.Join(grid[0][i].With(text.Muted), text.S(text.Muted, ": "), cell).Wrap(width)...)
		}
	}
	return rows
}
