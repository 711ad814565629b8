package secret

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
)

const (
	// shortestEncoded is the length of a value of twelve bytes in base64.
	shortestEncoded = 16
	// shortestWrap is the least width at which programs wrap what they encode.
	shortestWrap = 60
)

func inEncoding(c byte) bool { return inWord[c] || c == '+' || c == '/' }

// findEncoded gives the lines of each block of base64 or hex that holds a known value.
func (x *index) findEncoded(text string) (found []span) {
	if len(x.values) == 0 {
		return nil
	}
	for start := nextLongRun(text, 0); start >= 0; {
		lines := wrappedLines(text, start)
		if label := x.labelInside(text, lines); label != "" {
			for _, line := range lines {
				padding := len(text[line.end:]) - len(strings.TrimLeft(text[line.end:], "="))
				found = append(found, span{start: line.start, end: line.end + padding, label: label})
			}
		}
		start = nextLongRun(text, lines[len(lines)-1].end)
	}
	return found
}

// nextLongRun gives the start of the next run that could be an encoded value, or -1.
// It tests each place from its far end, and so passes over most of ordinary text.
func nextLongRun(text string, start int) int {
	for i := start + shortestEncoded - 1; i < len(text); i-- {
		switch {
		case !inEncoding(text[i]):
			start = i + 1
			i = start + shortestEncoded
		case i == start:
			return start
		}
	}
	return -1
}

// wrappedLines gives the run at start, and those that carry it on in the lines below.
func wrappedLines(text string, start int) (lines []span) {
	for {
		end := start
		for end < len(text) && inEncoding(text[end]) {
			end++
		}
		if end == start {
			return lines
		}
		lines = append(lines, span{start: start, end: end})
		below, isAtLineEnd := strings.CutPrefix(strings.TrimPrefix(text[end:], "\r"), "\n")
		if end-start < shortestWrap || !isAtLineEnd {
			return lines
		}
		start = len(text) - len(strings.TrimLeft(below, " "))
	}
}

// labelInside decodes a block, and names the first known value in it.
func (x *index) labelInside(text string, lines []span) string {
	var block strings.Builder
	for _, line := range lines {
		block.WriteString(text[line.start:line.end])
	}
	encoded := block.String()
	// Each decoder gives what came before an error, which is all that there is to find.
	fromHex, _ := hex.DecodeString(encoded)
	fromBase64, _ := base64.RawStdEncoding.DecodeString(strings.ReplaceAll(strings.ReplaceAll(encoded, "-", "+"), "_", "/"))
	for _, decoded := range [][]byte{fromHex, fromBase64} {
		if values := x.find(string(decoded)); len(values) > 0 {
			return values[0].label
		}
	}
	return ""
}
