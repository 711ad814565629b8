package shell

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// shortestRun is how many lines of progress in a row are worth leaving out.
const shortestRun = 10

// labelled matches a line's start, up to a percentage. Its group is the label before that.
var labelled = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([^\d%]*[^\d%\s])\s*\d[\d.]*%`) })

// withoutProgress keeps only the last of many lines in a row that give a percentage after the same label.
// With no terminal to redraw, a build tool prints each state of its progress bar like that.
func withoutProgress(output string) string {
	var kept strings.Builder
	for lines := slices.Collect(strings.Lines(output)); len(lines) > 0; {
		run, label := 1, progressLabel(lines[0])
		for label != "" && run < len(lines) && progressLabel(lines[run]) == label {
			run++
		}
		if run >= shortestRun {
			fmt.Fprintf(&kept, "[… %d lines of progress …]\n%s", run-1, lines[run-1])
		} else {
			kept.WriteString(strings.Join(lines[:run], ""))
		}
		lines = lines[run:]
	}
	return kept.String()
}

func progressLabel(line string) string {
	if !strings.Contains(line, "%") { // most lines need no pattern
		return ""
	}
	if parts := labelled().FindStringSubmatch(line); parts != nil {
		return parts[1]
	}
	return ""
}
