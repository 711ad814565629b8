package replica

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"lathe/internal/sys/disk"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/walk"
)

// state is a path on one side of a merge.
type state struct {
	exists bool
	kind   walk.Kind
	mode   fs.FileMode
	content
}

// content is a file's data, or a link's target. A file that is too large to merge
// line by line stays on disk: source is where, and sum stands for its data.
type content struct {
	data   []byte
	source string
	sum    [sha256.Size]byte
}

func (c content) equal(other content) bool {
	return c.sum == other.sum && bytes.Equal(c.data, other.data)
}

func (s state) same(other state) bool {
	return s.exists == other.exists && s.kind == other.kind && (s.mode == other.mode || s.kind != walk.File) && s.equal(other.content)
}

func (s state) isText() bool {
	return s.kind == walk.File && s.source == "" && !textfile.IsBinary(s.data)
}

func (r *Replica) read(root, name string) (state, walk.Info, error) {
	path := filepath.Join(root, name)
	e, err := walk.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return state{}, walk.Info{}, nil
	}
	s := state{exists: true, kind: e.Kind, mode: e.Mode}
	switch {
	case err != nil:
	case e.Kind == walk.Symlink:
		var target string
		target, err = r.readLink(path, filepath.Join(r.root, name))
		s.data = []byte(target)
	case e.Kind == walk.File && e.Size > mostMergeable:
		s.content, err = largeContent(path)
	case e.Kind == walk.File:
		s.data, _, err = textfile.Read(path, mostMergeable)
	}
	return s, e.Info, err
}

func largeContent(path string) (content, error) {
	file, err := os.Open(path)
	if err != nil {
		return content{}, err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return content{source: path, sum: [sha256.Size]byte(hash.Sum(nil))}, err
}

// write takes a path from one state to another.
func write(path string, from, to state) error {
	if from.exists && (!to.exists || from.kind != walk.File || to.kind != walk.File) {
		if err := os.Remove(path); err != nil || !to.exists {
			return err
		}
	}
	if to.kind == walk.Symlink {
		return cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), disk.Link(string(to.data), path))
	}
	if !from.exists || from.kind != walk.File || !from.equal(to.content) {
		if err := to.writeTo(path, to.mode); err != nil {
			return err
		}
	}
	if !from.exists || from.mode == to.mode {
		return nil
	}
	return os.Chmod(path, to.mode)
}

func (c content) writeTo(path string, mode fs.FileMode) error {
	if c.source == "" {
		return textfile.Write(path, c.data, mode)
	}
	file, err := os.Open(c.source)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return textfile.WriteFrom(path, file, mode)
}
