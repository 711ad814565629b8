package sharedtmp

import (
	"io/fs"
	"os"

	"lathe/internal/sys/filepath"
)

// sync carries each side's changes over to the other. A step that fails leaves the entry where it is.
func (f *Folder) sync() {
	if f.commands > 0 {
		f.adoptNew()
	}
	for name := range f.own {
		if f.commands > 0 {
			f.reconcile(name)
		}
		if _, own := f.own[name]; own && f.expected[name] == 0 && stat(filepath.Join(f.host, name)) == nil {
			delete(f.own, name)
			delete(f.expected, name)
		}
	}
}

// showNew carries over only what the sandbox has made, since a command outside may be at work on the rest.
func (f *Folder) showNew() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.adoptNew()
	for name, last := range f.own {
		if f.commands > 0 && last == nil && stat(filepath.Join(f.host, name)) == nil {
			f.reconcile(name)
		}
	}
}

func (f *Folder) adoptNew() {
	entries, _ := os.ReadDir(f.inside)
	for _, entry := range entries {
		name := entry.Name()
		_, own := f.own[name]
		_, foreign := f.foreign[name]
		switch {
		case own || foreign:
		case stat(filepath.Join(f.host, name)) != nil:
			f.foreign[name] = false
		default:
			f.own[name] = nil
		}
	}
}

func (f *Folder) reconcile(name string) {
	outside := filepath.Join(f.host, name)
	inside := filepath.Join(f.inside, name)
	last := f.own[name]
	out := stat(outside)
	in := stat(inside)
	changedOutside := !same(out, last)
	changedInside := !same(in, last) && (in == nil || !in.IsDir() || !isLink(last))
	var mirrored bool
	switch {
	case !changedOutside && !changedInside:
		return
	case !changedInside && !isLink(last):
		_ = os.Remove(inside)
		mirrored = bringIn(outside, inside, out)
	case changedOutside && out != nil && in != nil: // neither may replace the other
		delete(f.own, name)
		f.foreign[name] = false
		return
	case changedOutside && out != nil:
		mirrored = bringIn(outside, inside, out)
	default:
		if out != nil {
			_ = os.Remove(outside)
		}
		mirrored = showOutside(inside, outside, in)
	}
	f.own[name] = nil
	if mirrored {
		f.own[name] = stat(outside)
	}
}

func bringIn(outside, inside string, info fs.FileInfo) (mirrored bool) {
	switch {
	case info == nil:
	case info.Mode().IsRegular():
		return os.Link(outside, inside) == nil
	case info.IsDir():
		return os.Rename(outside, inside) == nil && os.Symlink(inside, outside) == nil
	}
	return false
}

// showOutside leaves sockets and symbolic links in the sandbox.
func showOutside(inside, outside string, info fs.FileInfo) (mirrored bool) {
	switch {
	case info == nil:
	case info.Mode().IsRegular():
		return os.Link(inside, outside) == nil
	case info.IsDir():
		return os.Symlink(inside, outside) == nil
	}
	return false
}

// withdraw leaves the conversation's entries in the real /tmp alone.
func (f *Folder) withdraw() {
	for name, last := range f.own {
		outside := filepath.Join(f.host, name)
		inside := filepath.Join(f.inside, name)
		switch {
		case last == nil:
		case isLink(last):
			_ = os.Remove(outside)
			_ = os.Rename(inside, outside)
		default:
			_ = os.Remove(inside)
		}
		f.own[name] = nil
	}
	for name := range f.foreign { // a file that was mounted on would later pass for an empty one
		path := filepath.Join(f.inside, name)
		if info := stat(path); info == nil || info.Mode().IsRegular() && info.Size() == 0 {
			_ = os.Remove(path)
			delete(f.foreign, name)
		}
	}
}

func same(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Mode().Type() == b.Mode().Type()
}

func isLink(info fs.FileInfo) bool { return info != nil && info.Mode()&fs.ModeSymlink != 0 }
