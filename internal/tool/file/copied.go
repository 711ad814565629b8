package file

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"lathe/internal/sys/textfile"
)

// checkCopied refuses new text that still has what a result added to the lines that it showed.
func checkCopied(old, text string) error {
	if err := checkCutLines(text); err != nil {
		return err
	}
	return checkNumbering(old, text)
}

// checkCutLines refuses a line that is as long as Read lets one be, and ends in Read's mark for the rest.
func checkCutLines(text string) error {
	for line := range strings.Lines(text) {
		mark := strings.LastIndex(line, cutOpens)
		if mark > maxLineBytes-utf8.UTFMax && mark <= maxLineBytes && strings.HasSuffix(strings.TrimSpace(line), cutCloses) {
			return fmt.Errorf("the line that starts %q was cut short when it was read, and its end would be lost. Edit around it, or use a command", textfile.Head(line, 60))
		}
	}
	return nil
}

// checkNumbering refuses text that has lines of the old file behind their own numbers, as Read and Grep show them.
// One such line could be chance. A table's own numbers are part of its lines, and so never match.
func checkNumbering(old, text string) error {
	var lines []string
	copied := 0
	for line := range strings.Lines(text) {
		line = strings.TrimLeft(strings.TrimSuffix(line, "\n"), " ")
		mark := strings.IndexAny(line, "\t:-")
		number, err := strconv.Atoi(line[:max(mark, 0)])
		if err != nil {
			continue
		}
		if lines == nil {
			lines = strings.Split(old, "\n")
		}
		if rest := line[mark+1:]; rest != "" && number >= 1 && number <= len(lines) && lines[number-1] == rest {
			copied++
		}
		if copied == 2 {
			return fmt.Errorf("the new text has the line numbers of a tool's result, as in %q. Send it without them, or use a command if they are meant", textfile.Head(line, 100))
		}
	}
	return nil
}
