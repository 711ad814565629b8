package file

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

var (
	//go:embed edit.md
	editDescription string
	//go:embed multiedit.md
	multiEditDescription string
)

const editProperties = `
	"old_string": {"type": "string"},
	"new_string": {"type": "string"},
	"replace_all": {"type": "boolean"}`

const editSchema = `{"type": "object", "properties": {
	"file_path": {"type": "string"},` + editProperties + `
}, "required": ["file_path", "old_string", "new_string"]}`

const multiEditSchema = `{"type": "object", "properties": {
	"file_path": {"type": "string"},
	"edits": {"type": "array", "items": {
		"type": "object", "properties": {` + editProperties + `}, "required": ["old_string", "new_string"]
	}}
}, "required": ["file_path", "edits"]}`

// edit has pointers so that a forgotten new_string never passes for a deletion.
type edit struct {
	Old *string `json:"old_string"`
	New *string `json:"new_string"`
	All bool    `json:"replace_all"`
}

type editArgs struct {
	FilePath string `json:"file_path"`
	Old      string `json:"old_string"`
	New      string `json:"new_string"`
	All      bool   `json:"replace_all"`
}

type multiEditArgs struct {
	FilePath string `json:"file_path"`
	Edits    []edit `json:"edits"`
}

func (f *Files) editTool() *tool.Tool {
	return tool.New("Edit", editDescription, editSchema, func(a editArgs) (tool.Call, error) {
		return f.change(a.FilePath, f.applyAll([]edit{{&a.Old, &a.New, a.All}}))
	})
}

func (f *Files) multiEditTool() *tool.Tool {
	return tool.New("MultiEdit", multiEditDescription, multiEditSchema, func(a multiEditArgs) (tool.Call, error) {
		if len(a.Edits) == 0 {
			return tool.Call{}, errors.New("edits is empty; give at least one")
		}
		for i, e := range a.Edits {
			if e.Old == nil || e.New == nil {
				return tool.Call{}, fmt.Errorf("edit %d needs both old_string and new_string; nothing was changed", i+1)
			}
		}
		return f.change(a.FilePath, f.applyAll(a.Edits))
	})
}

func (f *Files) applyAll(edits []edit) rewriter {
	return func(t target) (*textfile.Document, string, error) {
		if !t.exists && *edits[0].Old != "" {
			return nil, "", fs.ErrNotExist
		}
		var places []textfile.Match
		for i, e := range edits {
			next, at, err := f.apply(e, t)
			if err != nil && len(edits) > 1 {
				err = fmt.Errorf("edit %d of %d: %w", i+1, len(edits), err)
			}
			if err != nil {
				return nil, "", err
			}
			t.doc, places = next, append(places, at...)
		}
		if !t.exists {
			return t.doc, "created, " + wording.Count(countLines(t.doc.Text()), "line"), nil
		}
		return t.doc, "edited at " + linesOf(places), nil
	}
}

// apply makes one edit and says where.
func (f *Files) apply(e edit, t target) (*textfile.Document, []textfile.Match, error) {
	old, with := *e.Old, *e.New
	switch {
	case old == "" && strings.TrimSpace(t.doc.Text()) != "":
		return nil, nil, errors.New("old_string is empty but the file is not; quote the text to replace, or use Write")
	case old == "":
		next, err := t.doc.Rewrite(with)
		return next, []textfile.Match{{Line: 1}}, err
	case old == with:
		return nil, nil, errors.New("old_string and new_string are the same")
	case t.doc.Undecodable() && strings.Contains(old+with, textfile.StandIn):
		return nil, nil, textfile.ErrStandIn
	}
	matches := t.doc.Find(old)
	// Quoting whole lines proves that the model knows all that it replaces. Any other
	// outcome would tell it something of a file that Read's rules may guard.
	unseen := t.require(partial)
	if len(matches) == 1 && matches[0].WholeLines {
		unseen = nil
	}
	switch {
	case unseen != nil && !t.showable:
		return nil, nil, unseen
	case len(matches) == 0:
		return nil, nil, f.noMatch(t.doc, old, with)
	case len(matches) > 1 && !e.All:
		return nil, nil, fmt.Errorf("old_string matches %d places (%s); add nearby lines to pick one, or set replace_all:\n%s",
			len(matches), linesOf(matches), f.quote(t.doc, matches, old))
	case unseen != nil && !f.isSafeUnread(t.doc, matches, old):
		return nil, nil, fmt.Errorf("old_string matches part of %s, which you have not seen as it now is. If that is what you mean, send the edit again:\n%s",
			linesOf(matches), f.quote(t.doc, matches, old))
	case len(t.doc.Bytes())+len(matches)*(len(with)-len(old)) > maxFile:
		return nil, nil, fmt.Errorf("the result would be over %s", textfile.Size(maxFile))
	}
	if err := checkCopied(t.doc.Text(), with); err != nil && (unseen == nil || t.showable) {
		return nil, nil, err
	}
	next, err := t.doc.Replace(matches, old, with)
	return next, matches, err
}

// isSafeUnread reports whether an edit needs no Read. One match that splits no word is what the model meant, wherever it
// saw it. Otherwise it must have been shown each line: "x = 1" also matches "max = 10".
func (f *Files) isSafeUnread(doc *textfile.Document, matches []textfile.Match, old string) bool {
	if len(matches) == 1 && matches[0].WholeWords {
		return true
	}
	lines := strings.Split(doc.Text(), "\n")
	return !slices.ContainsFunc(matches, func(m textfile.Match) bool {
		last := min(m.Line+strings.Count(old, "\n"), len(lines))
		return slices.ContainsFunc(lines[m.Line-1:last], func(line string) bool { return !f.WasShown(strings.TrimSpace(line)) })
	})
}

// quote shows the lines of the first matches. If they are few, each has a line of context.
func (f *Files) quote(doc *textfile.Document, matches []textfile.Match, old string) string {
	const mostWithContext, mostQuoted = 5, 30
	text := f.ws.Masked(doc.Text())
	height := min(strings.Count(strings.TrimSuffix(old, "\n"), "\n")+1, maxNearLines)
	around := 0
	if len(matches) <= mostWithContext {
		around = 1
	}
	var parts []string
	next := 1
	for _, m := range matches[:min(len(matches), mostQuoted)] {
		first := max(m.Line-around, next)
		next = m.Line + height + around
		if first < next {
			part, _, _ := f.numbered(text, first, next-first)
			parts = append(parts, part)
		}
	}
	if len(matches) > mostQuoted {
		parts = append(parts, "[There are more; Read the file.]")
	}
	return tool.Ends(strings.Join(parts, "\n"), f.pageBytes()/4)
}

// linesOf words where matches are: "line 4", "lines 4, 9, 30".
func linesOf(matches []textfile.Match) string {
	var lines []string
	for _, m := range matches {
		lines = append(lines, strconv.Itoa(m.Line))
	}
	lines = slices.Compact(lines)
	if len(lines) == 1 {
		return "line " + lines[0]
	}
	return "lines " + wording.List(lines, 10)
}
