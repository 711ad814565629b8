package file

import (
	"errors"
	"fmt"
	"strings"

	"lathe/internal/sys/textfile"
	"lathe/internal/tool"
)

// maxNearLines is how much of the file a failed edit shows.
const maxNearLines = 20

// noMatch explains why old is not in doc, with the text that was likely meant.
// Nothing is matched loosely: in many languages the blanks are the meaning.
func (f *Files) noMatch(doc *textfile.Document, old, with string) error {
	problem := "old_string was not found"
	if bare, ok := withoutNumbers(old); ok && len(doc.Find(bare)) > 0 {
		return errors.New(problem + "; leave out the line numbers and the tab after each")
	}
	if done := doc.Find(with); len(done) == 1 && len(with) > len(old)/2 && !strings.Contains(old, with) {
		problem += fmt.Sprintf(" (new_string is already at %s)", linesOf(done))
	}
	text := f.ws.Masked(doc.Text())
	lines := strings.Split(text, "\n")
	wanted := strings.Split(strings.Trim(old, "\r\n"), "\n")
	start, ok := nearest(lines, wanted)
	if !ok {
		return errors.New(problem + ", nor anything like it; Read the file again")
	}
	from := start
	for i, want := range wanted[:min(len(wanted), len(lines)-start)] {
		if have := lines[start+i]; !fits(have, want, i == 0, i == len(wanted)-1) {
			problem += fmt.Sprintf("; line %d %s", start+i+1, difference(have, want))
			from = max(start, start+i-maxNearLines/2)
			break
		}
	}
	from = max(from-1, 0)
	shown, _, _ := f.numbered(text, from+1, min(start+len(wanted)+1-from, maxNearLines))
	return fmt.Errorf("%s. The nearest text:\n%s", problem, shown)
}

func withoutNumbers(old string) (string, bool) {
	var bare strings.Builder
	for line := range strings.Lines(old) {
		number, rest, _ := strings.Cut(line, "\t")
		if number == "" || strings.Trim(number, " 0123456789") != "" {
			return "", false
		}
		bare.WriteString(rest)
	}
	return bare.String(), true
}

// nearest finds the line at which wanted would best start.
func nearest(lines, wanted []string) (start int, ok bool) {
	// Each line that is the same but for blanks votes for the start that it implies.
	where, longest := map[string][]int{}, 0
	for i, line := range wanted {
		if key := gist(line); key != "" && len(where[key]) < 4 {
			where[key] = append(where[key], i)
		}
		if len(line) > len(wanted[longest]) {
			longest = i
		}
	}
	votes := make([]int, len(lines))
	// So does a line that is much like the longest, for when every line has a slip.
	probe := textfile.Head(gist(wanted[longest]), 200)
	for n, line := range lines {
		key := gist(line)
		for _, i := range where[key] {
			votes[max(n-i, 0)] += len(key)
		}
		votes[max(n-longest, 0)] += likeness(key, probe)
	}
	for n, v := range votes {
		if v > votes[start] {
			start = n
		}
	}
	return start, votes[start] > len(probe)/4
}

// gist is a line without its blanks and typography.
func gist(line string) string { return strings.Join(strings.Fields(tool.Plain(line)), "") }

// likeness counts the three-byte pieces of probe that line holds, or is zero
// for fewer than half of them.
func likeness(line, probe string) int {
	const piece = 3
	pieces, missing := len(probe)-piece+1, 0
	for i := range pieces {
		if !strings.Contains(line, probe[i:i+piece]) {
			missing++
			if missing > pieces/2 {
				return 0
			}
		}
	}
	return max(pieces-missing, 0)
}

// fits reports whether a line of old_string agrees with the file's. The first
// may start within a line, and the last may end within one.
func fits(have, want string, first, last bool) bool {
	switch {
	case first && last:
		return strings.Contains(have, want)
	case first:
		return strings.HasSuffix(have, want)
	case last:
		return strings.HasPrefix(have, want)
	default:
		return have == want
	}
}

// difference quotes two lines from just before they part, with escapes if what
// differs is hard to see.
func difference(have, want string) string {
	const before, width = 20, 100
	format := "has %q where old_string has %q"
	if key := gist(want); key != "" && strings.Contains(gist(have), key) {
		format = "differs in blanks or look-alike characters: it has %+q where old_string has %+q"
	}
	if i := strings.Index(have, textfile.Head(want, 8)); len(have) > width && i > 0 {
		have = have[i:]
	}
	same := 0
	for same < min(len(have), len(want)) && have[same] == want[same] {
		same++
	}
	skip := len(textfile.Head(have, max(same-before, 0)))
	return fmt.Sprintf(format, textfile.Head(have[skip:], width), textfile.Head(want[skip:], width))
}
