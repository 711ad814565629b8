// Package file holds the tools that read and change files, and remembers what
// the model has seen of each so that nothing unseen is overwritten.
package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"lathe/internal/sys/paths"
	"lathe/internal/sys/textfile"
	"lathe/internal/tool"
)

// maxFile is the size of the largest file that these tools open.
const maxFile = 64 << 20

// largeFile is the size above which the reads of one reply take turns, to bound their memory.
const largeFile = 2 << 20

// Files is one agent's file tools. Its fields are optional, are set before the
// first call, and are given absolute paths.
type Files struct {
	// OnSeen is told each time the model's knowledge of a file changes. The last
	// digest of each path is what Restore takes.
	OnSeen func(path, digest string)
	// PageBytes is the most that one Read should show, for a model with a small window.
	PageBytes func() int
	// Outline describes a file that is too long for one Read.
	Outline func(path string, src []byte) string
	// Definitions lists those in a file's text.
	Definitions func(path, text string) []tool.Definition
	// MayShow reports whether the model could Read a file unasked. WasShown reports whether it has had a text in any call's result.
	MayShow  func(path string) bool
	WasShown func(text string) bool
	// Check says what an edit broke. Before is nil for a new file.
	Check func(path string, before, after []byte) string
	// Buffer gives an editor's unsaved text, which stands in for the disk's.
	Buffer func(ctx context.Context, path string) (text string, ok bool)
	// Saved is told the new text of a file that had unsaved changes when it was written.
	Saved func(ctx context.Context, path, text string)

	ws           *tool.Workspace
	writing      sync.Mutex // two names can be one file, which effects do not show
	readingLarge sync.Mutex

	mu   sync.Mutex
	seen map[string]*sight
	// watched are the files that were seen last, in that order. Each is in seen.
	watched []string
}

// New returns the file tools of an agent that works in ws.
func New(ws *tool.Workspace) *Files {
	if ws.Encodings == nil {
		ws.Encodings = &textfile.Encodings{}
	}
	return &Files{ws: ws, seen: map[string]*sight{}}
}

// Tools returns Read, Write, Edit, MultiEdit and NotebookEdit.
func (f *Files) Tools() []*tool.Tool {
	return []*tool.Tool{
		f.readTool(),
		f.writeTool().With(tool.Traits{Does: tool.Write, RestoresMasks: true, Retell: retellWrite}),
		f.editTool().With(tool.Traits{Does: tool.Write, RestoresMasks: true, Retell: retellEdits}),
		f.multiEditTool().With(tool.Traits{Does: tool.Write, RestoresMasks: true, Retell: retellEdits, CountsAs: "Edit", Restate: asOneEdit, Optional: true}),
		f.notebookTool().With(tool.Traits{Does: tool.Write, RestoresMasks: true, Optional: true}),
	}
}

func (f *Files) pageBytes() int {
	if f.PageBytes == nil {
		return maxReadBytes
	}
	return min(f.PageBytes(), maxReadBytes)
}

// contents is a file at one moment.
type contents struct {
	path   string
	raw    []byte
	digest string
	info   fs.FileInfo
	// encoding is the one that was stated, which a BOM overrides.
	encoding textfile.Encoding
	// unsaved says that raw is an editor's buffer, and differs from the disk.
	unsaved bool
}

func (f *Files) load(ctx context.Context, path string, encoding textfile.Encoding) (contents, error) {
	raw, info, err := textfile.Read(f.ws.Disk(path), maxFile)
	if err != nil {
		return contents{}, err
	}
	c := contents{path: path, raw: raw, info: info, encoding: encoding}
	if f.Buffer != nil {
		if text, ok := f.Buffer(ctx, path); ok {
			c.raw = unsaved(raw, encoding, text)
			c.unsaved = !bytes.Equal(c.raw, raw)
		}
	}
	c.digest = digestOf(c.raw)
	return c, nil
}

// unsaved returns the bytes that saving an editor's text over raw would give.
func unsaved(raw []byte, encoding textfile.Encoding, text string) []byte {
	doc, err := encoding.Decode(raw)
	if err != nil || doc.Undecodable() { // the editor knows an encoding that lathe does not
		return raw
	}
	if doc, err = doc.Rewrite(text); err != nil {
		return raw
	}
	return doc.Bytes()
}

func (f *Files) abs(path string) (string, error) {
	if strings.TrimSpace(path) == "" || strings.ContainsRune(path, 0) {
		return "", fmt.Errorf("%q is not a path", path)
	}
	return paths.AsOnDisk(f.ws.Abs(path)), nil
}

// explain words an error about path for the model.
func (f *Files) explain(ctx context.Context, path string, err error, hidden func(string) bool) error {
	if errors.Is(err, fs.ErrNotExist) {
		return f.ws.NotFound(ctx, path, hidden)
	}
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		err = named.Err
	}
	if errors.Is(err, textfile.ErrTooLarge) {
		err = fmt.Errorf("%w; use Grep, or Bash with head, tail or sed", err)
	}
	return fmt.Errorf("%s: %w", f.ws.Rel(path), err)
}
