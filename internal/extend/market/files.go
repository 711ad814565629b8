package market

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"lathe/internal/config"
	"lathe/internal/sys/disk"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/textfile"
)

// What one plugin may hold.
const (
	mostBytes = 512 << 20
	mostFiles = 50_000
)

var errTooLarge = errors.New("it is over the limit for a plugin, of 512 MB or 50,000 files")

// folder takes files, and lets no name or link lead a write out of it.
type folder struct {
	root  *os.Root
	bytes int64
	files int
}

func fill(dir string, write func(*folder) error) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	return errors.Join(write(&folder{root: root}), root.Close())
}

// add writes a file, or a link whose target is the content. It passes over anything else.
func (f *folder) add(name string, mode fs.FileMode, content io.Reader) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("it holds the path %q, which leads out of its folder", name)
	}
	f.files++
	if f.files > mostFiles {
		return errTooLarge
	}
	if !mode.IsRegular() && mode.Type() != fs.ModeSymlink {
		return nil
	}
	if err := f.root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	if mode.Type() == fs.ModeSymlink {
		target, err := io.ReadAll(io.LimitReader(content, 4096))
		return errors.Join(err, f.root.Symlink(string(target), name))
	}
	file, err := f.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644|mode&0o111)
	if err != nil {
		return err
	}
	n, err := io.Copy(file, io.LimitReader(content, mostBytes-f.bytes+1))
	f.bytes += n
	if f.bytes > mostBytes {
		err = errTooLarge
	}
	return errors.Join(err, file.Close())
}

func digestOf(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), errors.Join(err, file.Close())
}

// unzip unpacks an archive, if it has the wanted digest or none is wanted. It gives the plugin's top, and the digest.
func unzip(archive, into, wanted string) (top, digest string, err error) {
	if digest, err = digestOf(archive); err != nil {
		return "", "", err
	}
	if wanted != "" && !strings.EqualFold(wanted, digest) {
		return "", "", fmt.Errorf("the archive's SHA-256 is %s, and not the pinned %s", digest, wanted)
	}
	reader, err := zip.OpenReader(archive)
	if err != nil {
		return "", "", fmt.Errorf("%s is neither a folder nor a zip file: %w", filepath.Base(archive), err)
	}
	defer func() { _ = reader.Close() }()
	err = fill(into, func(f *folder) error {
		for _, entry := range reader.File {
			content, err := entry.Open()
			if err != nil {
				return err
			}
			if err := errors.Join(f.add(entry.Name, entry.Mode(), content), content.Close()); err != nil {
				return err
			}
		}
		return nil
	})
	return topOf(into), digest, err
}

func untar(archive, into string) (top string, err error) {
	file, err := os.Open(archive)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	plain, err := gzip.NewReader(file)
	if err != nil {
		return "", err
	}
	err = fill(into, func(f *folder) error {
		for entries := tar.NewReader(plain); ; {
			header, err := entries.Next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err == nil && header.Typeflag == tar.TypeReg { // npm installs no links either
				err = f.add(header.Name, header.FileInfo().Mode(), entries)
			}
			if err != nil {
				return err
			}
		}
	})
	return topOf(into), err
}

// topOf steps into the one folder that an archive wraps its content in, if it does.
func topOf(dir string) string {
	entries, _ := os.ReadDir(dir)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "__MACOSX" })
	isPart := func(name string) bool {
		return slices.Contains([]string{".claude-plugin", "skills", "commands", "agents", "hooks", "output-styles", "bin"}, name)
	}
	if len(entries) == 1 && entries[0].IsDir() && !isPart(entries[0].Name()) {
		return filepath.Join(dir, entries[0].Name())
	}
	return dir
}

// Unpacked gives the folder that holds a zipped plugin's files. It is kept in the cache, by the archive's content.
func Unpacked(dirs config.Dirs, archive string) (string, error) {
	digest, err := digestOf(archive)
	if err != nil {
		return "", err
	}
	// A plugin without a manifest is named for its folder.
	dir := filepath.Join(dirs.Cache, "plugins", digest[:24], strings.TrimSuffix(filepath.Base(archive), ".zip"))
	if !paths.IsDir(dir) {
		draft := fmt.Sprintf("%s.%d", dir, os.Getpid())
		defer textfile.RemoveAll(draft)
		if _, _, err := unzip(archive, draft, digest); err != nil {
			return "", err
		}
		if err := disk.Rename(draft, dir); err != nil && !paths.IsDir(dir) { // another run may have been first
			return "", err
		}
	}
	return topOf(dir), nil
}

// copier copies a plugin. A link within the plugin stays one, a link within bounds becomes a copy, and any other is dropped.
type copier struct {
	*folder
	top, bounds string
	dropped     []string
}

// copyPlugin gives the links that it dropped.
func copyPlugin(top, bounds, into string) (dropped []string, err error) {
	c := copier{top: paths.Resolve(top), bounds: paths.Resolve(bounds)}
	err = fill(into, func(f *folder) error {
		c.folder = f
		return c.copy(c.top, ".", nil)
	})
	return c.dropped, err
}

// copy copies what is at path to name. Followed are the links that led here.
func (c *copier) copy(path, name string, followed []string) error {
	info, err := os.Lstat(path)
	switch {
	case err != nil || info.Name() == ".git":
		return err
	case info.Mode().Type() == fs.ModeSymlink:
		return c.copyLink(path, name, followed)
	case info.Mode().IsRegular():
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		return errors.Join(c.add(name, info.Mode(), file), file.Close())
	case !info.IsDir():
		return nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if err == nil {
			err = c.copy(filepath.Join(path, entry.Name()), filepath.Join(name, entry.Name()), followed)
		}
	}
	return errors.Join(err, c.add(name, fs.ModeDir, nil)) // which only counts it
}

func (c *copier) copyLink(path, name string, followed []string) error {
	target := paths.Resolve(path)
	inGit := slices.Contains(strings.Split(strings.TrimPrefix(target, c.bounds), "/"), ".git")
	switch {
	case !paths.IsDir(path) && !isFile(path) || !paths.Within(target, c.bounds) || inGit || slices.Contains(followed, target):
		c.dropped = append(c.dropped, name)
		return nil
	case paths.Within(target, c.top):
		relative, err := filepath.Rel(filepath.Join(c.top, filepath.Dir(name)), target)
		return errors.Join(err, c.add(name, fs.ModeSymlink, strings.NewReader(relative)))
	default:
		return c.copy(target, name, append(slices.Clip(followed), target))
	}
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
