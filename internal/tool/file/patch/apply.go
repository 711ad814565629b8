package patch

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Apply gives a text after a file's hunks. Its lines end in "\n"; if the last one does not, that stays so.
// Each hunk is looked for after the one before it. Lines of context stay as the file has them.
func Apply(text string, hunks []Hunk) (string, error) {
	lines := strings.Split(text, "\n")
	if lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	var result, appended []string
	copied, from := 0, 0
	for n, hunk := range hunks {
		if hunk.After != "" {
			at := find(lines, []string{hunk.After}, from, false)
			if at < 0 {
				return "", fmt.Errorf("hunk %d is to follow the line %q, which is not there%s", n+1, hunk.After, past(from))
			}
			from = at + 1
		}
		before, after := hunk.Sides()
		if len(before) == 0 { // with nothing to place them, new lines go at the end
			if hunk.After != "" && !hunk.AtEnd && from < len(lines) {
				return "", fmt.Errorf("hunk %d has no line of context to say where below %q its lines go; add the lines around them", n+1, hunk.After)
			}
			appended = append(appended, after...)
			continue
		}
		at, steps := locate(lines, hunk, from)
		if at < 0 {
			return "", fmt.Errorf("the lines of hunk %d are not there%s:\n%s", n+1, past(from), strings.Join(before, "\n"))
		}
		if at < copied {
			return "", fmt.Errorf("hunk %d overlaps the one before it", n+1)
		}
		result = append(result, lines[copied:at]...)
		copied = at
		replacing := false
		for _, step := range steps {
			switch {
			case step[0] == '-':
				copied, replacing = copied+1, true
			case step[0] == ' ':
				result = append(result, lines[copied])
				copied, replacing = copied+1, false
			case copied == len(lines) && !replacing:
				appended = append(appended, step[1:])
			default:
				result = append(result, step[1:])
			}
		}
		from = copied
	}
	result = slices.Concat(result, lines[copied:], appended)
	if len(result) == 0 {
		return "", nil
	}
	hadOpenEnd := text != "" && !strings.HasSuffix(text, "\n")
	if hadOpenEnd && result[len(result)-1] != "" { // an empty line exists only by its line break
		return strings.Join(result, "\n"), nil
	}
	return strings.Join(result, "\n") + "\n", nil
}

func past(line int) string {
	if line == 0 {
		return ""
	}
	return fmt.Sprintf(" after line %d", line)
}

// locate finds where a hunk applies, or gives -1, and the lines to apply there.
// An empty line at its end may stand only for the line break that ends the file.
func locate(lines []string, hunk Hunk, from int) (at int, steps []string) {
	before, after := hunk.Sides()
	at = find(lines, before, from, hunk.AtEnd)
	if at >= 0 || before[len(before)-1] != "" {
		return at, hunk.Lines
	}
	steps = withoutLast(hunk.Lines, '-', '+')
	if len(after) > 0 && after[len(after)-1] == "" {
		steps = withoutLast(steps, '+', '-')
	}
	return find(lines, before[:len(before)-1], from, hunk.AtEnd), steps
}

// withoutLast takes the last line off one side of a hunk. A line of context is left to the other side.
func withoutLast(steps []string, side, other byte) []string {
	steps = slices.Clone(steps)
	for i, step := range slices.Backward(steps) {
		switch step[0] {
		case side:
			return slices.Delete(steps, i, i+1)
		case ' ':
			steps[i] = string(other) + step[1:]
			return steps
		}
	}
	return steps
}

// find gives the first place from a line on where the wanted lines are, or -1.
// An exact match anywhere beats one that ignores white space, and that one beats one that ignores typography.
func find(lines, wanted []string, from int, atEnd bool) int {
	if len(wanted) == 0 {
		return from
	}
	if atEnd {
		from = max(len(lines)-len(wanted), 0)
	}
	exact := func(line string) string { return line }
	trimEnd := func(line string) string { return strings.TrimRightFunc(line, unicode.IsSpace) }
	for _, simplify := range []func(string) string{exact, trimEnd, strings.TrimSpace, plainPunctuation} {
		alike := func(a, b string) bool { return simplify(a) == simplify(b) }
		for at := from; at+len(wanted) <= len(lines); at++ {
			if slices.EqualFunc(lines[at:at+len(wanted)], wanted, alike) {
				return at
			}
		}
	}
	return -1
}

// plainPunctuation gives a line with the dashes, quotes and spaces that a keyboard has.
func plainPunctuation(line string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case '‐' <= r && r <= '―', r == '−':
			return '-'
		case '‘' <= r && r <= '‛':
			return '\''
		case '“' <= r && r <= '‟':
			return '"'
		case unicode.Is(unicode.Zs, r):
			return ' '
		}
		return r
	}, strings.TrimSpace(line))
}
