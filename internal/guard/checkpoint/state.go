package checkpoint

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"syscall"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/git"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/walk"
)

// kind is what a path holds, as the history spells it.
type kind string

const (
	absent kind = ""
	file   kind = "file"
	folder kind = "folder"
	link   kind = "link"
	// opaque is something whose content cannot be kept: huge, unreadable or special, or a repository's data. It can only be moved.
	opaque kind = "opaque"
)

// state is what one path held at one moment.
type state struct {
	Kind kind        `json:"kind,omitempty"`
	Mode fs.FileMode `json:"mode,omitempty"`
	// Hash names the content, which for a link is its target.
	Hash string `json:"hash,omitempty"`
	// Inode tells a file that was written in place from one that was replaced.
	Inode uint64 `json:"inode,omitempty"`
	// Staged, for git's index, stands for its entries.
	Staged string `json:"staged,omitempty"`
}

func (a state) same(b state) bool {
	return a.Kind == b.Kind && a.Mode == b.Mode && (a.Hash == b.Hash || a.Staged != "" && a.Staged == b.Staged)
}

// isLeaf reports whether something other than a folder is there.
func (a state) isLeaf() bool { return a.Kind != absent && a.Kind != folder }

func stateOf(e walk.Entry, content []byte) state {
	sum := sha256.Sum256(content)
	switch hash := hex.EncodeToString(sum[:]); e.Kind {
	case walk.Dir:
		return state{Kind: folder, Mode: e.Mode}
	case walk.Symlink:
		return state{Kind: link, Hash: hash}
	default:
		return state{Kind: file, Mode: e.Mode, Hash: hash, Inode: e.Inode}
	}
}

// change is one path before and after.
type change struct {
	// Root is the folder that Path starts from, if that is not the project.
	Root   name  `json:"root,omitempty"`
	Path   name  `json:"path"`
	Before state `json:"before,omitzero"`
	After  state `json:"after,omitzero"`
	// Doubt says why undo must ask before it takes the change back, if it must.
	Doubt string `json:"doubt,omitempty"`
}

// name is a path that survives JSON even if it is not UTF-8.
type name string

func (n name) MarshalText() ([]byte, error) {
	quoted := strconv.Quote(string(n))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

func (n *name) UnmarshalText(text []byte) error {
	plain, err := strconv.Unquote(`"` + string(text) + `"`)
	*n = name(plain)
	return err
}

// lstat describes a path in the area. What lies beyond a link is not in it.
func (a *area) lstat(rel string) (walk.Entry, error) {
	if parent := filepath.Dir(rel); parent != "." {
		if e, err := a.lstat(parent); err != nil {
			return e, err
		} else if e.Kind != walk.Dir {
			return e, fs.ErrNotExist
		}
	}
	e, err := walk.Lstat(a.absolute(rel))
	e.Path = rel
	return e, err
}

// content reads a file, or a link's target.
func (a *area) content(e walk.Entry) ([]byte, error) {
	switch path := a.absolute(e.Path); e.Kind {
	case walk.Dir:
		return nil, nil
	case walk.Symlink:
		target, err := os.Readlink(path)
		return []byte(target), err
	default:
		data, _, err := textfile.Read(path, a.store.Limits.File)
		return data, err
	}
}

// observe gives what a path holds now.
func (a *area) observe(rel string) (state, []byte) {
	e, err := a.lstat(rel)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return state{}, nil
	}
	if e.Kind == walk.Dir && filepath.Base(rel) == ".git" {
		return state{Kind: opaque, Hash: git.At(a.absolute(filepath.Dir(rel))).Head(), Inode: e.Inode}, nil
	}
	if err == nil {
		if content, err := a.content(e); err == nil {
			found := stateOf(e, content)
			if a != a.store.project && filepath.Base(rel) == "index" && bytes.HasPrefix(content, []byte("DIRC")) {
				found.Staged = staged(a.absolute(rel))
			}
			return found, content
		}
	}
	return state{Kind: opaque, Mode: e.Mode, Hash: fmt.Sprint(e.Size, "-", e.Mtime), Inode: e.Inode}, nil
}
