package textfile

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"lathe/internal/sys/disk"
	"lathe/internal/sys/filepath"
)

// Write makes data the contents of path, or fails and leaves the old contents.
// It writes through symbolic links, keeps hard links, mode and owner, and makes
// missing folders. A new file gets perm, less the umask.
//
// The file is replaced by rename, so a reader never sees half of it. Where a
// rename would lose a link or the owner, it is written in place instead, with
// the old contents in a journal until the new ones are safe.
func Write(path string, data []byte, perm fs.FileMode) error {
	return WriteFrom(path, bytes.NewReader(data), perm)
}

// WriteFrom is Write for contents that need not fit in memory.
func WriteFrom(path string, data io.ReadSeeker, perm fs.FileMode) error {
	if err := write(path, data, perm); err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: cause(err)}
	}
	return nil
}

// cause drops the name of a temporary file from err.
func cause(err error) error {
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		return named.Err
	}
	if named, ok := errors.AsType[*os.LinkError](err); ok {
		return named.Err
	}
	return err
}

func write(path string, data io.ReadSeeker, perm fs.FileMode) error {
	if err := checkName(path); err != nil {
		return err
	}
	path, err := follow(path)
	if err != nil {
		return err
	}
	old, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		// Folders open to whoever may read the file.
		if err := os.MkdirAll(filepath.Dir(path), perm|perm&0o444>>2|0o700); err != nil {
			return err
		}
		return byRename(path, data, perm, nil)
	}
	if err != nil {
		return err
	}
	if err := regular(old); err != nil {
		return err
	}
	// A rename would go around the file's own permissions.
	if err := mayWrite(path); err != nil {
		return err
	}
	if links(path, old) == 1 {
		if err := byRename(path, data, 0o600, old); !needsInPlace(err) {
			return err
		}
	}
	return inPlace(path, data, old.Size())
}

// follow resolves symbolic links, even when the last one leads to no file yet.
func follow(path string) (string, error) {
	// On Windows this also gives the name its case on disk, which a rename would change.
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved, nil
	}
	for range 40 {
		dir, name := filepath.Split(path)
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			path = filepath.Join(resolved, name)
		}
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil //nolint:nilerr // Not a link, so this is the file.
		}
		if !filepath.IsAbs(target) {
			// Join would drop a "link/.." from the target before it is resolved.
			target = filepath.Dir(path) + "/" + target
		}
		path = target
	}
	return "", errors.New("too many levels of symbolic links")
}

// besideName starts the name of each file that a write keeps beside path while it lasts.
func besideName(path string) string { return "." + Head(filepath.Base(path), 200) + ".lathe-" }

// RemoveLeftovers deletes what a write to path left beside it when its process was killed.
func RemoveLeftovers(path string) {
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, besideName(path)) && (strings.HasSuffix(name, ".tmp") || strings.HasSuffix(name, ".orig")) {
			_ = os.Remove(filepath.Join(filepath.Dir(path), name))
		}
	}
}

func byRename(path string, data io.ReadSeeker, perm fs.FileMode, old fs.FileInfo) error {
	temp := filepath.Join(filepath.Dir(path), besideName(path)+rand.Text()[:12]+".tmp")
	err := create(temp, data, perm)
	if err == nil && old != nil {
		err = supersede(temp, path, old)
	} else if err == nil {
		err = disk.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
	}
	return err
}

func inPlace(path string, data io.ReadSeeker, size int64) error {
	before, _, err := Read(path, size)
	if err != nil {
		return err
	}
	old := bytes.NewReader(before)
	name := besideName(path) + rand.Text()[:12] + ".orig"
	journal := filepath.Join(filepath.Dir(path), name)
	err = create(journal, old, 0o600)
	if errors.Is(err, fs.ErrPermission) {
		journal = filepath.Join(os.TempDir(), name)
		err = create(journal, old, 0o600)
	}
	if err == nil {
		if err = overwrite(path, data); err != nil && overwrite(path, old) != nil {
			return fmt.Errorf("%w; the old contents are in %s", cause(err), journal)
		}
	}
	_ = os.Remove(journal)
	return err
}

func create(path string, data io.ReadSeeker, perm fs.FileMode) error {
	return fill(path, os.O_CREATE|os.O_EXCL, perm, data)
}

func overwrite(path string, data io.ReadSeeker) error { return fill(path, 0, 0, data) }

// fill truncates last, so that the blocks of the old contents are still the
// file's own if they have to be put back on a full disk.
func fill(path string, flag int, perm fs.FileMode, data io.ReadSeeker) error {
	if _, err := data.Seek(0, io.SeekStart); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|flag, perm)
	if err != nil {
		return err
	}
	size, err := io.Copy(f, data)
	if err == nil {
		err = f.Truncate(size)
	}
	if err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}
