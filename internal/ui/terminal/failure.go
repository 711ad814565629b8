package terminal

import (
	"regexp"
	"sync"
)

// clues are the signs that a line of output holds an error. Tools close with advice and
// totals under the same tag as the error itself, so no one sign is enough but the last.
var clues = sync.OnceValue(func() (c struct{ tag, word, place, verdict *regexp.Regexp }) {
	c.tag = regexp.MustCompile(`^\W*(\[(ERROR|FATAL)\]|npm (ERR!|error))`)
	c.word = regexp.MustCompile(`(?i)(^|[\s:(\[])(error|fatal|fail|failed|failure|panic|panicked|exception|cannot|undefined|expected)([\s:!,\[]|$)`)
	c.place = regexp.MustCompile(`\w\.[A-Za-z]\w*(:\[?\d|\(\d+,\d)`)
	c.verdict = regexp.MustCompile(`^\s*(--- FAIL|panic:|E {3}|● |not ok |(?i:error|fatal)(\[\w+\])?:|[\w.]+(Error|Exception)\b.*:)`)
	return c
})

// errorAt finds the first of the lines that most surely hold a failed command's error, or gives -1.
func errorAt(lines []string) int {
	const enough, longest = 2, 400
	c, at, best := clues(), -1, enough-1
	for i, line := range lines {
		line = line[:min(len(line), longest)]
		score := 0
		if tag := c.tag.FindString(line); tag != "" {
			score, line = 1, line[len(tag):]
		}
		for _, clue := range []*regexp.Regexp{c.word, c.place} {
			if clue.MatchString(line) {
				score++
			}
		}
		if c.verdict.MatchString(line) {
			score = enough
		}
		if score > best {
			at, best = i, score
		}
	}
	return at
}
