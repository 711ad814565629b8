package shell

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"lathe/internal/tool"
)

// What an editor or a pager draws between these two is gone when it ends.
const (
	enterFullScreen = "\x1b[?1049h"
	leaveFullScreen = "\x1b[?1049l"
)

func onFullScreen(output string) bool {
	return strings.LastIndex(output, enterFullScreen) > strings.LastIndex(output, leaveFullScreen)
}

// moves are the ways in which progress bars go back: to the start of the line, or up.
var moves = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\r+\n?|\x1b\[[01]?G|\x1b\[\d{0,4}[AF]`) })

// settle keeps only the last state of each line that a program redrew. Unlike a terminal it has no
// width, and a line that is redrawn is replaced whole, so no part of an old one, or of a secret, shows through.
func settle(output string) string {
	if !strings.ContainsAny(output, "\r\x1b") {
		return output
	}
	var page page
	output = withoutFullScreens(output)
	done := 0
	for _, at := range moves().FindAllStringIndex(output, -1) {
		if output[at[1]-1] == '\n' { // only the end of a line, which stays as it was written
			continue
		}
		page.write(output[done:at[0]])
		done = at[1]
		move := output[at[0]:done]
		page.rewound = true
		if last := move[len(move)-1]; last == 'A' || last == 'F' {
			count, _ := strconv.Atoi(move[2 : len(move)-1])
			page.row = max(page.row-cmp.Or(count, 1), 0)
		}
	}
	page.write(output[done:])
	return strings.Join(page.lines, "\n")
}

func withoutFullScreens(output string) string {
	var kept strings.Builder
	for {
		before, rest, _ := strings.Cut(output, enterFullScreen)
		_, after, left := strings.Cut(rest, leaveFullScreen)
		if !left {
			return kept.String() + output
		}
		kept.WriteString(before)
		output = after
	}
}

// page is lines, and a cursor in one of them.
type page struct {
	lines []string
	row   int
	// rewound says that the cursor is at the start of its line, so the next text replaces that.
	rewound bool
}

func (p *page) write(text string) {
	for i, part := range strings.Split(text, "\n") {
		if i > 0 {
			p.row, p.rewound = p.row+1, true
		}
		if p.row == len(p.lines) {
			p.lines = append(p.lines, "")
		}
		switch visible := strings.TrimRight(tool.StripEscapes(part), "\r"); {
		case !p.rewound:
			p.lines[p.row] += part
		case visible != "" || strings.Contains(part, "\x1b[K") || strings.Contains(part, "\x1b[2K"):
			p.lines[p.row], p.rewound = part, false
		}
	}
}
