package patch

import (
	"strings"
	"testing"
)

// FuzzPatch checks that no patch crashes, and that one which applies neither loses nor invents a line.
func FuzzPatch(f *testing.F) {
	for _, body := range []string{
		"*** Update File: a\n@@ one\n-two\n+2\n three",
		"*** Update File: a\n*** Move to: b\n@@\n three\n+four\n*** End of File",
		"*** Update File: a\n-one\n\n@@\n+last",
		"*** Add File: b\n+new\n*** Delete File: c",
	} {
		f.Add(begin+"\n"+body+"\n"+end, "one\ntwo\nthree\n")
	}
	f.Fuzz(func(t *testing.T, patch, text string) {
		files, err := Parse(patch)
		if err != nil {
			return
		}
		for _, file := range files {
			if result, err := Apply(text, file.Hunks); err == nil {
				checkLines(t, text, result, file.Hunks)
			}
		}
	})
}

// checkLines counts the lines that are not blank. Those may stand for the end of the file.
func checkLines(t *testing.T, text, result string, hunks []Hunk) {
	surplus := map[string]int{}
	count := func(by int, lines ...string) {
		for _, line := range lines {
			surplus[plainPunctuation(line)] += by
		}
	}
	count(1, strings.Split(result, "\n")...)
	count(-1, strings.Split(text, "\n")...)
	for _, hunk := range hunks {
		before, after := hunk.Sides()
		count(1, before...)
		count(-1, after...)
	}
	for line, n := range surplus {
		if line != "" && n != 0 {
			t.Errorf("%q has %+d of the line %q", result, n, line)
		}
	}
}
