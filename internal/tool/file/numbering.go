package file

import (
	"fmt"
	"strconv"
	"strings"

	"lathe/internal/sys/textfile"
)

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
