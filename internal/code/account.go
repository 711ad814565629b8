package code

import (
	"io/fs"
	"slices"
	"strings"

	"lathe/internal/code/graph"
	"lathe/internal/code/index"
	"lathe/internal/code/pack"
	"lathe/internal/code/term"
	"lathe/internal/sys/wording"
)

// Mention is a file that holds a name, or has a gap in its edges, with why it is not among the results.
type Mention struct {
	Path   string `json:"path"`
	Line   int32  `json:"line,omitzero"`
	Reason string `json:"reason"`
	Text   string `json:"text,omitempty"`
}

func mentions(doubts []graph.Doubt) []Mention {
	all := make([]Mention, len(doubts))
	for i, d := range doubts {
		all[i] = Mention{d.File.Path, d.Line, d.Reason.String(), d.Text}
	}
	return all
}

// doubted ends a summary, so that a count is never taken for the whole truth.
func doubted(doubts []graph.Doubt) string {
	files := map[*graph.File]bool{}
	for _, d := range doubts {
		files[d.File] = true
	}
	if len(files) == 0 {
		return ""
	}
	return ", " + wording.Count(len(files), "file") + " not analysed"
}

// accountForSearch adds to an answer what a search did not look at. Where the query is one name, that
// is each minified or binary file that holds it.
func (q *question) accountForSearch(a *Answer, found int) {
	if found == 0 {
		a.Unseen = pack.Unseen(q.snap.Unseen)
	}
	if words := term.Words(q.Query); len(words) != 1 {
		if found == 0 && len(q.snap.Unindexed()) > 0 {
			a.Unseen += " Not searched: " + wording.Count(len(q.snap.Unindexed()), "minified, binary or very large file") + "."
		}
	} else if stray := q.Stray(words[0]); len(stray) > 0 {
		a.Unseen = pack.Doubts(stray, 120) + a.Unseen
	}
}

// whyLeftOut says why something that is on disk is not in the index.
func (q *question) whyLeftOut(file string, info fs.FileInfo) string {
	covers := func(listed string) bool {
		return listed == file || strings.HasSuffix(listed, "/") && strings.HasPrefix(file+"/", listed)
	}
	switch {
	case slices.ContainsFunc(q.snap.Ignored, covers):
		return "is ignored"
	case slices.ContainsFunc(q.snap.Unreadable, covers):
		return "cannot be read"
	case info.IsDir():
		return "holds nothing but what is ignored, secret or not text"
	case !info.Mode().IsRegular():
		return "is a link or a special file"
	case slices.Contains(q.snap.Withheld, file) || q.snap.Find(file) != index.None:
		return "is secret or denied"
	}
	return "is binary, minified, too large or among installed packages"
}
