package textfile

import (
	"bytes"
	"strings"
)

// endsLinesWithCR reports whether most of the first lines end in a bare CR, as on the classic Mac OS.
// In any other file a bare CR is a character, as it is to git and grep, so line numbers agree with theirs.
func endsLinesWithCR(text []byte) bool {
	sample := text[:min(len(text), sampleBytes)]
	returns := bytes.Count(sample, []byte("\r"))
	if returns == 0 {
		return false
	}
	bare := returns - bytes.Count(text[:min(len(text), sampleBytes+1)], []byte("\r\n"))
	return bare > bytes.Count(sample, []byte("\n"))
}

// bareCRToLF keeps the text's length, so an offset means the same before and after.
func bareCRToLF(text string) string {
	return strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(text)
}

func bareLFToCR(text string) string {
	return strings.NewReplacer("\r\n", "\r\n", "\n", "\r").Replace(text)
}

func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// fitEndings gives text the line endings of what it replaces, the part from start to end.
// Around is an offset in the line whose ending is taken when that part has none.
func (d *Document) fitEndings(text string, start, end, around int) string {
	text = withEndings(text, d.lined[start:end], d.endingAt(around))
	if d.lined != d.text {
		return bareLFToCR(text)
	}
	return text
}

// endingAt returns the ending of the line that holds offset, or of the one
// before if that has none.
func (d *Document) endingAt(offset int) string {
	i := strings.IndexByte(d.lined[offset:], '\n')
	if i >= 0 {
		i += offset
	} else {
		i = strings.LastIndexByte(d.lined, '\n')
	}
	if i > 0 && d.lined[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// withEndings gives each line of text the ending of the line of old that it
// replaces. Lines that close both are paired from the end, the rest from the
// start. Extra lines follow the one before, or fallback if there is none.
func withEndings(text, old, fallback string) string {
	if !strings.Contains(old, "\r\n") && (fallback == "\n" || strings.Contains(old, "\n")) {
		return text
	}
	olds := strings.SplitAfter(old, "\n")
	news := strings.SplitAfter(toLF(text), "\n")
	o, n := len(olds)-1, len(news)-1 // what follows the last line ending needs none
	if o > 0 && strings.HasSuffix(olds[0], "\r\n") {
		fallback = "\r\n"
	} else if o > 0 {
		fallback = "\n"
	}
	for ; o > 0 && n > 0 && toLF(olds[o-1]) == news[n-1]; o, n = o-1, n-1 {
		news[n-1] = olds[o-1]
	}
	ending := fallback
	for i := range n {
		if i < o {
			ending = olds[i][len(toLF(olds[i]))-1:]
		}
		news[i] = news[i][:len(news[i])-1] + ending
	}
	return strings.Join(news, "")
}
