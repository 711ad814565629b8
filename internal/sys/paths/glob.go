package paths

import (
	"regexp"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"lathe/internal/sys/filepath"
)

// SlashGlob reads a backslash on Windows as a separator. One in \[id\] is an escape there too, as the second shows.
func SlashGlob(glob string) string {
	if !filepath.OnWindows {
		return glob
	}
	return filepath.ToSlash(escapedBrackets().ReplaceAllString(glob, "[$1]")) // which MatchGlob also takes literally
}

var escapedBrackets = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\\[([^\\/\]]*)\\\]`) })

// nameMarks matches an escaped character, a square bracket, or braces that offer no choice.
var nameMarks = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\.|[\[\]]|\{[^{},\\]*\}`) })

// MatchGlob reports whether a name matches a valid pattern. Brackets in the pattern
// also stand for themselves, since web frameworks use names like [id] and {-$locale}.
func MatchGlob(pattern, name string) bool {
	if doublestar.MatchUnvalidated(pattern, name) {
		return true
	}
	if !strings.ContainsAny(pattern, "[{") || !strings.ContainsAny(name, "[{") {
		return false
	}
	return doublestar.MatchUnvalidated(nameMarks().ReplaceAllStringFunc(pattern, escapeBrackets), name)
}

func escapeBrackets(mark string) string {
	if mark[0] == '\\' {
		return mark
	}
	return strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(mark)
}
