package code

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"lathe/internal/code/graph"
	"lathe/internal/code/index"
	"lathe/internal/code/pack"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
)

// Op is a kind of question.
type Op string

// The kinds of question, with what each reads of a Request besides Tokens.
const (
	Search   Op = "search"   // Query, Path, Limit
	Symbols  Op = "symbols"  // Query (a name) or Path, or both
	Refs     Op = "refs"     // Query (a name); Path picks among its definitions
	Deps     Op = "deps"     // Path, Reverse, Depth, Cycles, Format
	Map      Op = "map"      // Path
	Pack     Op = "pack"     // Query, Path
	Evidence Op = "evidence" // Query
)

// Request is a question. The command line, the agent's tool and the MCP server all ask in this form.
type Request struct {
	Op      Op
	Query   string
	Path    string // a file or a folder, absolute or from the root, or the end of a file's path
	Limit   int    // hits; 0 is 10
	Tokens  int    // for Answer.Text; 0 is no limit
	Reverse bool
	Cycles  bool
	Depth   int    // steps to follow; 0 is all
	Format  string // "mermaid" or "dot"; anything else is a tree
	Data    bool   // fill in Answer.Data as well as, or in place of, Answer.Text
}

// Answer is the reply to a Request.
type Answer struct {
	Text    string // free of control characters; empty if nothing was found
	Summary string // a few words: "3 results", "no definition of Foo"
	Data    any    // for JSON
	Partial string // if indexing has not finished and the answer is the worse for it, a sentence that says so
	Unseen  string // if the answer claims to be complete, a sentence on the files that it did not look at
}

// String is the answer as a model should read it.
func (a Answer) String() string {
	return strings.TrimSpace(a.Partial + "\n" + strings.TrimRight(cmp.Or(a.Text, a.Summary), "\n") + "\n" + a.Unseen)
}

// question is a Request in progress.
type question struct {
	Request
	*graph.Graph
	snap *index.Snapshot
}

func newQuestion(r Request, snap *index.Snapshot) *question {
	return &question{r, graph.New(snap), snap}
}

// Ask answers from the project as it is now.
func (p *Project) Ask(ctx context.Context, r Request) (a Answer, err error) {
	answer, ok := map[Op]func(*question) (Answer, error){
		Search: (*question).search, Symbols: (*question).symbols, Refs: (*question).refs, Deps: (*question).deps,
		Map: (*question).outline, Pack: (*question).pack, Evidence: (*question).evidence,
	}[r.Op]
	r.Query, r.Tokens = strings.TrimSpace(r.Query), cmp.Or(r.Tokens, 1<<28)
	switch {
	case !ok:
		return a, fmt.Errorf("there is no question called %q", r.Op)
	case r.Query == "" && r.Op != Symbols && r.Op != Deps && r.Op != Map:
		return a, errors.New("the query is empty")
	case r.Tokens < 0 || r.Limit < 0 || r.Depth < 0:
		return a, errors.New("a limit, depth or budget cannot be negative")
	}
	err = p.view(ctx, r, func(snap *index.Snapshot) (err error) {
		a, err = answer(newQuestion(r, snap))
		a.Partial = partial(snap, r)
		if err != nil && snap.Missing > 0 {
			a.Summary = "Nothing yet: " + err.Error()
			err = nil
		}
		return err
	})
	a.Text = textfile.Inert(a.Text)
	a.Summary = textfile.Inert(a.Summary)
	a.Unseen = textfile.Inert(a.Unseen)
	return a, err
}

// local returns a path as the index spells it.
func (q *question) local(given string) (string, error) {
	p := filepath.Clean(given)
	if strings.HasPrefix(p, "../") {
		p = filepath.Join(q.snap.Root(), p)
	}
	if filepath.IsAbs(p) {
		if dir, err := filepath.EvalSymlinks(filepath.Dir(p)); err == nil && !strings.HasPrefix(p+"/", q.snap.Root()+"/") {
			p = filepath.Join(dir, filepath.Base(p))
		}
		p, _ = filepath.Rel(q.snap.Root(), p)
	}
	if !filepath.IsLocal(p) {
		return "", fmt.Errorf("%s is outside the project, %s", given, q.snap.Root())
	}
	return filepath.Rel(q.snap.Root(), paths.AsOnDisk(filepath.Join(q.snap.Root(), p)))
}

// files returns what a path stands for: a file, the files of a folder, or the one file whose path ends so.
func (q *question) files(given string) ([]*graph.File, error) {
	p, err := q.local(given)
	if err != nil {
		return nil, err
	}
	if files := q.Files(p); len(files) > 0 || p == "." {
		return files, nil
	}
	files := slices.DeleteFunc(q.Ending(p), (*graph.File).Hidden)
	if i := slices.IndexFunc(files, func(f *graph.File) bool { return f.Path == p }); i >= 0 {
		return files[i : i+1], nil
	}
	if info, err := os.Lstat(filepath.Join(q.snap.Root(), p)); err == nil {
		return nil, fmt.Errorf("%s is not in the index: it %s", given, q.whyLeftOut(p, info))
	}
	switch len(files) {
	case 0:
		return nil, errors.New(textfile.Inert(pack.NoSuchFile(q.Graph, given)))
	case 1:
		return files, nil
	}
	var names []string
	for _, f := range files[:min(len(files), 10)] {
		names = append(names, f.Path)
	}
	return nil, fmt.Errorf("%s are called %s; name one of them: %s", wording.Count(len(files), "file"), path.Base(p), textfile.Inert(strings.Join(names, ", ")))
}

// scope returns a test for the files under the request's path, or nil if it has none.
func (q *question) scope() (func(path string) bool, error) {
	if q.Path == "" {
		return nil, nil
	}
	files, err := q.files(q.Path)
	inside := make(map[string]bool, len(files))
	for _, f := range files {
		inside[f.Path] = true
	}
	return func(path string) bool { return inside[path] }, err
}
