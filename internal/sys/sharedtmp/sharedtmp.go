// Package sharedtmp makes /tmp one place for a sandbox and the host, without showing the sandbox what others keep there.
//
// The sandbox has a folder of its own in /tmp's place. What a conversation makes at the top of either is its own, and lives
// in the real /tmp. While a sandboxed command runs, each such file has a second name in the sandbox's folder, and each such
// folder has moved there and left a symbolic link behind. So a command can remove or replace them as it could anywhere.
package sharedtmp

import (
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/textfile"
)

// Folder is one conversation's share of /tmp. It is safe for concurrent use.
type Folder struct {
	host string

	mu sync.Mutex
	// inside stands in for /tmp, and scratch is for TMPDIR. Both are empty until a sandbox needs them.
	inside, scratch string
	// own holds the conversation's names. The value is the host's entry as it was last mirrored, or nil if it is not mirrored.
	own map[string]fs.FileInfo
	// foreign holds the names that the sandbox made although the host had them.
	foreign map[string]bool
	// expected counts the calls that may be about to make each name.
	expected map[string]int
	commands int
	// records are the files from which a later run learns what is its own.
	records []string
}

// New touches nothing.
func New(host string) *Folder {
	return &Folder{host: host, own: map[string]fs.FileInfo{}, foreign: map[string]bool{}, expected: map[string]int{}}
}

// name gives the entry at the top of /tmp that a real path is in, or "".
func (f *Folder) name(path string) string {
	rest, within := strings.CutPrefix(path, paths.Resolve(f.host)+"/")
	if !within {
		return ""
	}
	name, _, _ := strings.Cut(rest, "/")
	return name
}

// Holds reports whether a real path is in /tmp.
func (f *Folder) Holds(path string) bool { return f.name(path) != "" }

// Owns reports whether a real path is the conversation's own, or would be once it was made.
func (f *Folder) Owns(path string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	name := f.name(path)
	if name == "" {
		return false
	}
	_, own := f.own[name]
	top := filepath.Join(f.host, name)
	return own || top == f.inside || top == f.scratch || stat(top) == nil
}

// Expect makes those paths that do not exist yet the conversation's own, if they do when done is called.
func (f *Folder) Expect(real []string) (done func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var names []string
	for _, path := range real {
		if name := f.name(path); name != "" && stat(filepath.Join(f.host, name)) == nil {
			names = append(names, name)
			f.own[name] = nil
			f.expected[name]++
		}
	}
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		for _, name := range names {
			f.expected[name]--
		}
		f.sync()
	}
}

// Enter readies the folders for a sandboxed command, until leave is called.
// Kept are paths that the sandbox mounts itself, which must therefore stay where they are.
func (f *Folder) Enter(kept []string) (inside, scratch string, leave func(), err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.make(); err != nil {
		return "", "", nil, err
	}
	for _, path := range kept {
		if f.own[f.name(path)] == nil {
			delete(f.own, f.name(path))
		}
	}
	f.commands++
	f.sync()
	left := make(chan struct{})
	go f.follow(left)
	return f.inside, f.scratch, func() {
		close(left)
		f.mu.Lock()
		defer f.mu.Unlock()
		f.sync()
		f.commands--
		if f.commands == 0 {
			f.withdraw()
		}
	}, nil
}

// follow lets the user see what a long command makes, such as a server's log, with no call to bring it over.
func (f *Folder) follow(left <-chan struct{}) {
	for ticks := time.Tick(500 * time.Millisecond); ; {
		select {
		case <-left:
			return
		case <-ticks:
			f.showNew()
		}
	}
}

// make also makes them again after a cleaner of /tmp has been by. They lie side by
// side, since a command that could replace either could choose what the next one mounts.
func (f *Folder) make() (err error) {
	for _, dir := range []*string{&f.inside, &f.scratch} {
		if info := stat(*dir); info != nil && info.IsDir() {
			continue
		}
		if *dir, err = os.MkdirTemp(f.host, "lathe-"); err != nil {
			return err
		}
	}
	return nil
}

// Sync brings both sides up to date. It gives the files and folders that the sandbox
// has newly made under a name that the host had already, where they really are.
func (f *Folder) Sync() (apart []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.sync()
	for name, told := range f.foreign {
		path := filepath.Join(f.inside, name)
		if !told && holdsData(path) {
			apart = append(apart, path)
			f.foreign[name] = true
		}
	}
	return apart
}

// Close leaves what the conversation made in /tmp, and removes the rest.
// What could not take its name there stays where Sync said that it is.
func (f *Folder) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer f.writeRecords()
	if f.inside == "" {
		return
	}
	f.sync()
	f.withdraw()
	entries, _ := os.ReadDir(f.inside)
	for _, entry := range entries {
		if path := filepath.Join(f.inside, entry.Name()); !holdsData(path) {
			textfile.RemoveAll(path)
		}
	}
	_ = os.Remove(f.inside) // only if it is empty
	textfile.RemoveAll(f.scratch)
	f.inside, f.scratch, f.commands = "", "", 0
}

// holdsData is false of the empty files and folders that the sandbox's mounts leave behind.
func holdsData(path string) (found bool) {
	_ = filepath.WalkDir(path, func(path string, _ fs.DirEntry, _ error) error {
		if info := stat(path); info != nil && info.Mode().IsRegular() && info.Size() > 0 {
			found = true
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// stat is nil if there is nothing at the path.
func stat(path string) fs.FileInfo {
	info, _ := os.Lstat(path)
	return info
}
