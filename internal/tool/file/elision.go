package file

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"lathe/internal/sys/textfile"
)

// fewestElided is how many lines a file must lose before a comment is taken to stand in for them.
const fewestElided = 5

// elision matches a line that is only a comment, and that starts or ends with an ellipsis or says that code is left as it was.
var elision = sync.OnceValue(func() *regexp.Regexp {
	const opening, closing = `^(\{?/\*+|//+|#+|--|<!--|;+|%+)[\s(\[]*`, `[\s)\]]*(\*/\}?|-->)?$`
	const words = `\b(unchanged|omitted|(as|from) before|(remains?|stays?) the same|(rest of|remaining|existing) (the )?(\w+ )?(code|file|class|functions|methods|implementation))\b|省略|不变`
	return regexp.MustCompile(`(?i)` + opening + `((\.\.\.|…).*|.*(\.\.\.|…)` + closing + `|.{0,60}(` + words + `).{0,30}$)|^(\.\.\.|…) .*(` + words + `)`)
})

// checkElision refuses a new version of a file in which a comment stands for the code that it drops.
func checkElision(old, next string) error {
	had, has := lineSet(old), lineSet(next)
	lost := 0
	for line := range had {
		if !has[line] {
			lost++
		}
	}
	// A rewrite that is as long as the original has replaced its lines, not left them out.
	if lost < fewestElided || len(has)+fewestElided/2 >= len(had) {
		return nil
	}
	for i, line := range strings.Split(next, "\n") {
		line = strings.TrimSpace(line)
		if !had[line] && elision().MatchString(line) {
			return fmt.Errorf("line %d, %q, seems to stand for code that is left out, and %d of the file's lines would be lost. Give all of the file, or use Edit",
				i+1, textfile.Head(line, 100), lost)
		}
	}
	return nil
}

func lineSet(text string) map[string]bool {
	set := map[string]bool{}
	for line := range strings.Lines(text) {
		set[strings.TrimSpace(line)] = true
	}
	return set
}
