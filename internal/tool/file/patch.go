package file

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"lathe/internal/llm"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
	"lathe/internal/tool/file/patch"
)

var (
	//go:embed patch.md
	patchDescription string
	//go:embed patch.lark
	patchGrammar string
)

const patchSchema = `{"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}`

type patchArgs struct {
	Input string `json:"input"`
}

// PatchTool returns apply_patch, which GPT models get in place of Write and Edit.
func (f *Files) PatchTool() *tool.Tool {
	t := tool.New("apply_patch", patchDescription, patchSchema, func(a patchArgs) (tool.Call, error) {
		files, err := patch.Parse(a.Input)
		if err != nil {
			return tool.Call{}, fmt.Errorf("%w\n[Nothing was changed.]", err)
		}
		return f.patchCall(files)
	})
	t.Grammar = patchGrammar
	return t.With(tool.Traits{Does: tool.Write, RestoresMasks: true, Joins: []string{"Write", "Edit"}, Split: splitPatch, Retell: retellPatch})
}

func (f *Files) patchCall(files []patch.File) (call tool.Call, err error) {
	var names []string
	add := func(action tool.Action, name *string) error {
		if strings.HasSuffix(*name, "/") {
			return fmt.Errorf("%s names a folder, not a file", *name)
		}
		*name, err = f.abs(*name)
		if effect := (tool.Effect{Action: action, Target: *name}); err == nil && !slices.Contains(call.Effects, effect) {
			call.Effects = append(call.Effects, effect)
			names = append(names, f.ws.Rel(*name))
		}
		return err
	}
	for i := range files {
		file := &files[i]
		err := add(tool.Write, &file.Path)
		if to := file.MoveTo; to != "" { // under its new name, a file is no longer kept from being read
			err = errors.Join(err, add(tool.Read, &file.Path), add(tool.Write, &file.MoveTo))
			if file.MoveTo == file.Path { // a move to another case must not pass for no move
				file.MoveTo = f.ws.Abs(to)
			}
		}
		if err != nil {
			return tool.Call{}, err
		}
	}
	call.Title = wording.List(slices.Compact(names), 5)
	call.Preview = func() (changes []tool.Change, err error) {
		drafts, err := f.planPatch(context.Background(), files, func(string) bool { return false })
		for _, d := range drafts {
			changes = append(changes, d.changes(d.path)...)
		}
		return changes, err
	}
	call.Run = func(ctx context.Context, g tool.Grant) (tool.Result, error) {
		var written []string
		for _, effect := range call.Effects {
			written = append(written, effect.Target)
		}
		unlock, err := f.lock(ctx, written...)
		if err != nil {
			return tool.Result{}, err
		}
		defer unlock()
		drafts, err := f.planPatch(ctx, files, g.Hidden)
		if err != nil {
			return tool.Result{}, err
		}
		return f.storeDrafts(ctx, drafts), nil
	}
	return call, nil
}

// draft is one file as a patch leaves it.
type draft struct {
	plan
	path string
	// present says whether the file is there at this point of the patch.
	present bool
	// movedFrom, if set, is the file whose permissions it takes.
	movedFrom string
}

// patcher works through a patch, in which a file may come up more than once.
type patcher struct {
	*Files
	drafts []*draft
	// masked says that the patch speaks of the files as the model saw them.
	masked bool
}

// planPatch works out every file's new contents, and touches nothing.
func (f *Files) planPatch(ctx context.Context, files []patch.File, hidden func(string) bool) ([]*draft, error) {
	p := patcher{Files: f, masked: f.holdsMask(fmt.Sprint(files))}
	for _, file := range files {
		if err := p.take(ctx, file); err != nil {
			return nil, f.refusal(ctx, file.Path, err, hidden)
		}
	}
	for _, d := range p.drafts {
		var err error
		if d.next, err = f.unmask(d.doc, d.next); err != nil {
			return nil, f.refusal(ctx, d.path, err, hidden)
		}
	}
	// A file that the patch both adds and deletes needs nothing done.
	return slices.DeleteFunc(p.drafts, func(d *draft) bool { return !d.present && !d.exists }), nil
}

func (p *patcher) open(ctx context.Context, path string) (*draft, error) {
	real := paths.Resolve(p.ws.Disk(path))
	for _, d := range p.drafts {
		switch other := paths.Resolve(p.ws.Disk(d.path)); {
		case d.path == path:
			return d, nil
		case other == real:
			return nil, fmt.Errorf("it is the same file as %s; change it under one name", p.ws.Rel(d.path))
		case paths.Within(real, other) || paths.Within(other, real):
			return nil, fmt.Errorf("one patch cannot have both it and %s, since one would be the other's folder", p.ws.Rel(d.path))
		}
	}
	unchanged, err := p.plan(ctx, path, func(t target) (*textfile.Document, string, error) { return t.doc, "", nil })
	if err != nil {
		return nil, err
	}
	if p.masked {
		unchanged.next = p.maskedView(unchanged.doc)
	}
	p.drafts = append(p.drafts, &draft{plan: unchanged, path: path, present: unchanged.exists})
	return p.drafts[len(p.drafts)-1], nil
}

func (p *patcher) take(ctx context.Context, file patch.File) error {
	d, err := p.open(ctx, file.Path)
	switch {
	case errors.Is(err, textfile.ErrBinary) && file.Action == patch.Delete:
		empty, _ := textfile.Decode(nil)
		d = &draft{path: file.Path, plan: plan{target: target{doc: empty, exists: true}, next: empty}}
		p.drafts = append(p.drafts, d)
		return d.remove("deleted")
	case err != nil:
		return err
	case file.Action == patch.Add:
		return d.create(file.Text())
	case !d.present:
		return fs.ErrNotExist
	case file.Action == patch.Delete:
		return d.remove("deleted")
	}
	if err := d.update(file.Hunks); err != nil || file.MoveTo == "" || file.MoveTo == file.Path {
		return err
	}
	moved, err := p.open(ctx, file.MoveTo)
	if err == nil {
		err = moved.mayReplace()
	}
	if err != nil {
		return fmt.Errorf("it cannot be moved to %s: %s", p.ws.Rel(file.MoveTo), err.Error())
	}
	moved.next = d.next
	moved.present = true
	moved.movedFrom = d.path
	moved.did = "moved from " + p.ws.Rel(d.path)
	moved.known = d.known
	return d.remove("moved to " + p.ws.Rel(moved.path))
}

// mayReplace refuses to write over what the model has not seen.
func (d *draft) mayReplace() error {
	if d.present && d.known < complete {
		return errors.New("that file exists, and you have not read all of it as it is now; Read it first, or update it")
	}
	return nil
}

func (d *draft) create(text string) (err error) {
	if err := d.mayReplace(); err != nil {
		return err
	}
	if err := checkRewrite(d.next.Text(), text); err != nil {
		return err
	}
	d.did = "created, "
	if d.exists {
		d.did = "rewritten, "
	}
	d.did += wording.Count(countLines(text), "line")
	d.present = true
	d.known = complete
	d.next, err = d.next.Rewrite(text)
	return err
}

func (d *draft) remove(did string) (err error) {
	d.did, d.present = did, false
	d.next, err = textfile.Decode(nil)
	return err
}

func (d *draft) update(hunks []patch.Hunk) error {
	original := d.next.Text()
	// Where line endings differ, hunks go in one at a time, so that the lines between them keep their own.
	first := len(hunks)
	if raw := string(d.next.Bytes()); strings.Contains(raw, "\r") && strings.Count(raw, "\r") != strings.Count(raw, "\n") {
		first = 1
	}
	for n := first; n <= len(hunks); n++ {
		text, err := patch.Apply(original, hunks[:n])
		if err == nil {
			d.next, err = d.next.Rewrite(text)
		}
		if err != nil {
			return err
		}
	}
	if isNotebook(d.path) && json.Valid([]byte(original)) && !json.Valid([]byte(d.next.Text())) {
		return errors.New("that would leave the notebook's JSON invalid; use NotebookEdit")
	}
	d.did = "edited, " + wording.Count(len(hunks), "hunk")
	return nil
}

// storeDrafts writes every file before it deletes any, so that a failure loses no text.
func (f *Files) storeDrafts(ctx context.Context, drafts []*draft) (result tool.Result) {
	var lines []string
	for _, present := range []bool{true, false} {
		for _, d := range drafts {
			if d.present != present || result.IsError {
				continue
			}
			done, err := f.storeDraft(ctx, d)
			if err != nil {
				done = tool.Failure("%s: %v\n[The rest of the patch was not applied.]", f.ws.Rel(d.path), err)
			}
			lines = append(lines, done.Text)
			result.Changes = append(result.Changes, done.Changes...)
			result.Summary = done.Summary
			result.IsError = done.IsError
		}
	}
	if len(drafts) != 1 {
		result.Summary = "changed " + wording.Count(len(result.Changes), "file")
	}
	result.Text = strings.Join(lines, "\n")
	return result
}

func (f *Files) storeDraft(ctx context.Context, d *draft) (tool.Result, error) {
	if !d.present {
		f.knowsOfChange(d.path)
		return tool.Result{Text: f.ws.Rel(d.path) + ": " + d.did + ".", Summary: d.did, Changes: d.changes(d.path)}, os.Remove(f.ws.Disk(d.path))
	}
	if err := f.store(d.path, d.plan); err != nil {
		return tool.Result{}, err
	}
	if source, err := os.Stat(f.ws.Disk(d.movedFrom)); d.movedFrom != "" && err == nil {
		_ = os.Chmod(f.ws.Disk(d.path), source.Mode().Perm()) // some file systems have no permissions
	}
	if d.unsaved && f.Saved != nil {
		f.Saved(ctx, d.path, d.next.Text())
	}
	return f.report(d.path, d.plan), nil
}

func filesIn(input json.RawMessage) []patch.File {
	var a patchArgs
	_ = json.Unmarshal(input, &a) // what cannot be read names no files
	files, _ := patch.Parse(a.Input)
	return files
}

func sidesOf(hunks ...patch.Hunk) (before, after string) {
	var old, next []string
	for _, hunk := range hunks {
		hunkBefore, hunkAfter := hunk.Sides()
		old = append(old, hunkBefore...)
		next = append(next, hunkAfter...)
	}
	return strings.Join(old, "\n"), strings.Join(next, "\n")
}

// splitPatch gives a Write or an Edit for each file that a patch touches. To delete a file is to write nothing to it.
func splitPatch(input json.RawMessage) (calls []llm.Block) {
	add := func(name string, args any) {
		calls = append(calls, llm.Block{Kind: llm.KindCall, Name: name, Input: llm.JSON(args)})
	}
	for _, file := range filesIn(input) {
		if file.Action != patch.Update {
			add("Write", writeArgs{FilePath: file.Path, Content: file.Text()})
			continue
		}
		before, after := sidesOf(file.Hunks...)
		add("Edit", editArgs{FilePath: file.Path, Old: before, New: after})
		if file.MoveTo != "" {
			add("Write", writeArgs{FilePath: file.MoveTo, Content: after})
		}
	}
	return calls
}

func retellPatch(input json.RawMessage, _ string) (parts []tool.Change) {
	for _, file := range filesIn(input) {
		if file.Action == patch.Add {
			parts = append(parts, tool.Change{New: file.Text(), Created: true})
		}
		for _, hunk := range file.Hunks {
			before, after := sidesOf(hunk)
			parts = append(parts, tool.Change{Old: before, New: after})
		}
	}
	return parts
}
