package file

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

// target is a file that a call means to change.
type target struct {
	doc    *textfile.Document // empty if the file does not exist
	exists bool
	known  knowledge
	// showable says that a refusal may quote it, even if the model has not read it.
	showable bool
}

// rewriter gives a file's new contents and a few words on what it did. It
// touches nothing, so it serves the preview as well as the call.
type rewriter func(target) (next *textfile.Document, did string, err error)

// plan is a change that is ready to be written.
type plan struct {
	target
	next    *textfile.Document
	did     string
	unsaved bool
}

func (p plan) changes(path string) []tool.Change {
	return []tool.Change{{Path: path, Old: p.doc.Text(), New: p.next.Text(), Created: !p.exists}}
}

// change prepares a call that rewrites one file.
func (f *Files) change(name string, rewrite rewriter) (tool.Call, error) {
	path, err := f.abs(name)
	if err != nil {
		return tool.Call{}, err
	}
	if strings.HasSuffix(name, "/") {
		return tool.Call{}, fmt.Errorf("%s names a folder, not a file", name)
	}
	return tool.Call{
		Title:   f.ws.Rel(path),
		Effects: []tool.Effect{{Action: tool.Write, Target: path}},
		Preview: func() ([]tool.Change, error) {
			p, err := f.plan(context.Background(), path, rewrite)
			if err != nil {
				return nil, f.refusal(context.Background(), path, err, func(string) bool { return false })
			}
			return p.changes(path), nil
		},
		Run: func(ctx context.Context, g tool.Grant) (tool.Result, error) {
			unlock, err := f.lock(ctx, path)
			if err != nil {
				return tool.Result{}, err
			}
			defer unlock()
			p, err := f.plan(ctx, path, rewrite)
			if err == nil {
				err = f.store(path, p)
			}
			if err != nil {
				return tool.Result{}, f.refusal(ctx, path, err, g.Hidden)
			}
			if p.unsaved && f.Saved != nil {
				f.Saved(ctx, path, p.next.Text())
			}
			return f.report(path, p), nil
		},
	}, nil
}

// lock keeps any other lathe from changing the files between this one's reading and writing them.
func (f *Files) lock(ctx context.Context, files ...string) (unlock func(), err error) {
	disks := make([]string, len(files))
	for i, path := range files {
		disks[i] = f.ws.Disk(path)
	}
	f.writing.Lock()
	release, err := textfile.Lock(ctx, disks...)
	if err != nil {
		f.writing.Unlock()
		return nil, err
	}
	return func() {
		release()
		f.writing.Unlock()
	}, nil
}

func (f *Files) refusal(ctx context.Context, path string, err error, hidden func(string) bool) error {
	return fmt.Errorf("%w\n[Nothing was changed.]", f.explain(ctx, path, err, hidden))
}

func (f *Files) plan(ctx context.Context, path string, rewrite rewriter) (p plan, err error) {
	encoding := f.ws.Encodings.Of(path)
	c, err := f.load(ctx, path, encoding)
	switch {
	case err == nil && len(c.raw) > 0:
		p.exists, p.known = true, f.knows(c)
	case err == nil || errors.Is(err, fs.ErrNotExist): // nothing to lose
		p.exists, p.known = err == nil, complete
	default:
		return p, err
	}
	p.unsaved = c.unsaved
	p.showable = p.known < partial && f.MayShow != nil && f.MayShow(path)
	if p.doc, err = encoding.Decode(c.raw); err != nil {
		return p, err
	}
	if readsAsUTF8Too(p.doc) { // the Read says so, before two encodings are mixed
		if err := p.require(partial); err != nil {
			return p, err
		}
	}
	if p.next, p.did, err = f.rewriteAroundMasks(p.target, rewrite); err != nil {
		return p, err
	}
	if isNotebook(path) && json.Valid([]byte(p.doc.Text())) && !json.Valid([]byte(p.next.Text())) {
		return p, errors.New("that would leave the notebook's JSON invalid; use NotebookEdit")
	}
	return p, nil
}

func (f *Files) store(path string, p plan) error {
	disk, raw := f.ws.Disk(path), p.next.Bytes()
	if !p.exists || !bytes.Equal(raw, p.doc.Bytes()) {
		if err := textfile.Write(disk, raw, 0o666); err != nil {
			return err
		}
	}
	info, _ := os.Stat(disk) // without it, ChangedOnDisk compares the contents
	f.sawWrite(contents{path: path, raw: raw, digest: digestOf(raw), info: info, encoding: f.ws.Encodings.Of(path)}, p.known)
	return nil
}

func (f *Files) report(path string, p plan) tool.Result {
	changes := p.changes(path)
	text := f.ws.Rel(path) + ": " + p.did + "."
	if p.known == outdated {
		text = tool.WithNotes(text, "Other parts have changed since you read it, and were kept.")
	}
	if f.Check != nil {
		var before []byte
		if p.exists {
			before = []byte(changes[0].Old)
		}
		if problems := f.Check(path, before, []byte(changes[0].New)); problems != "" {
			text += "\n" + problems
		}
	}
	return tool.Result{Text: text, Summary: p.did, Changes: changes}
}

// require refuses a change that needs the model to know the file better.
func (t target) require(level knowledge) error {
	switch {
	case t.known >= level:
		return nil
	case t.known == unread:
		return errors.New("you have not read it; Read it first")
	case t.known == outdated:
		return errors.New("it has changed since you read it; Read it again")
	default:
		return errors.New("you have read only part of it; use Edit, or Read the rest first")
	}
}

// checkRewrite refuses a whole new version of a file that would lose or garble part of the old by a slip.
func checkRewrite(old, next string) error {
	if err := checkElision(old, next); err != nil {
		return err
	}
	return checkCopied(old, next)
}

//go:embed write.md
var writeDescription string

const writeSchema = `{"type": "object", "properties": {
	"file_path": {"type": "string"},
	"content": {"type": "string"}
}, "required": ["file_path", "content"]}`

type writeArgs struct {
	FilePath string `json:"file_path"`
	Content  string `json:"content"`
}

func (f *Files) writeTool() *tool.Tool {
	return tool.New("Write", writeDescription, writeSchema, func(a writeArgs) (tool.Call, error) {
		return f.change(a.FilePath, func(t target) (*textfile.Document, string, error) {
			if err := t.require(complete); err != nil {
				return nil, "", err
			}
			if err := checkRewrite(t.doc.Text(), a.Content); err != nil {
				return nil, "", err
			}
			did := "created, "
			if t.exists {
				did = "rewritten, "
			}
			next, err := t.doc.Rewrite(a.Content)
			return next, did + wording.Count(countLines(a.Content), "line"), err
		})
	})
}
