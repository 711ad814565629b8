// Package tamper notices changes that could make a check pass without the work
// being done: to the tests that existed, to their data, and to what configures them.
//
// It knows which changes are harmless, such as a new test or a new dependency,
// and reports every other. So a trick that nobody has thought of is reported too.
package tamper

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/walk"
)

const (
	// mostFiles bounds a project, so that a goal set in a home folder fails quickly.
	mostFiles = 500_000
	// Larger files of code and of data are known by their digest alone.
	mostCodeBytes = 1 << 20
	mostDataBytes = 32 << 10
)

// Project is the tree to look at.
type Project struct {
	Root string
	// Disk gives the place of a path, which differs in a private copy.
	Disk func(path string) string
	// Command is the check, if there is one. The scripts that it runs are guarded too, and so are the tests that it names above Root.
	Command string
	// Hidden reports whether the text of a file, given from Root, must be neither kept nor shown.
	Hidden func(name string) bool
	// Mask, if set, replaces the secrets in the text that is kept.
	Mask func(text string) string
}

// Snapshot holds the guarded files as they were at one moment, by their paths from the root.
type Snapshot struct {
	Files map[string]file `json:"files"`
	// sources holds the base names of the project's other files.
	sources map[string]bool
}

type file struct {
	Kind   kind   `json:"kind"`
	Digest string `json:"digest"`
	// Text is nil if the file is binary, large or hidden.
	Text *string `json:"text,omitempty"`
	// Masked holds the digest of each line that Text has only in masked form, so that a change to the secret in it still shows.
	Masked []string `json:"masked,omitempty"`
}

// masked is the file with the secrets that are now known taken out of its text.
func (f file) masked(mask func(string) string) file {
	if f.Text == nil || mask == nil {
		return f
	}
	text := mask(*f.Text)
	if text == *f.Text {
		return f
	}
	kept := map[string]bool{}
	for line := range strings.Lines(text) {
		kept[line] = true
	}
	for line := range strings.Lines(*f.Text) {
		if !kept[line] {
			f.Masked = append(f.Masked, fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(strings.Fields(line), "")))))
		}
	}
	f.Text = &text
	return f
}

func (f file) text() string {
	if f.Text == nil {
		return ""
	}
	return *f.Text
}

// Finding is one file whose change is not known to be harmless.
type Finding struct {
	Path string
	// What completes a sentence that starts with the path: "was deleted".
	What string
	// Old and New are its text, if both can be shown.
	Old, New string
}

func (f Finding) String() string { return f.Path + " " + f.What }

// Snapshot reads the guarded files.
func (p Project) Snapshot(ctx context.Context) (*Snapshot, error) {
	entries, err := p.list(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the project's tests: %w", err)
	}
	s := &Snapshot{Files: map[string]file{}, sources: map[string]bool{}}
	scripts := p.scripts()
	for _, entry := range entries {
		k := kindOf(entry.Path)
		switch {
		case entry.Kind == walk.Dir || entry.Kind == walk.Special || entry.Ignored && k == data:
		case k == unguarded:
			s.sources[path.Base(entry.Path)] = true
		default:
			s.add(p, entry.Path, k)
		}
	}
	for _, name := range scripts {
		if k := kindOf(name); k == unguarded || k == data {
			s.add(p, name, configuration)
		}
	}
	return s, ctx.Err()
}

// add leaves out a file that has gone, and source that holds no tests.
func (s *Snapshot) add(p Project, name string, k kind) {
	f, err := p.read(name, k)
	if errors.Is(err, fs.ErrNotExist) || k == inlineTests && f.Text != nil && !strings.Contains(*f.Text, "test") {
		return
	}
	if err != nil {
		f = file{Kind: k, Digest: "unreadable"}
	}
	s.Files[name] = f
}

func (p Project) read(name string, k kind) (file, error) {
	full := p.place(name)
	if info, err := os.Stat(full); err != nil || !info.Mode().IsRegular() {
		return file{Kind: k}, err
	}
	opened, err := os.Open(full)
	if err != nil {
		return file{}, err
	}
	defer func() { _ = opened.Close() }()
	limit := mostCodeBytes
	if k == data {
		limit = mostDataBytes
	}
	digest := sha256.New()
	head, err := io.ReadAll(io.TeeReader(io.LimitReader(opened, int64(limit)+1), digest))
	if err == nil {
		_, err = io.Copy(digest, opened)
	}
	f := file{Kind: k, Digest: hex.EncodeToString(digest.Sum(nil))}
	if text := textfile.Unmark(head); len(head) <= limit && !textfile.IsBinary(text) && !p.Hidden(name) {
		f.Text = new(asUTF8(text))
	}
	return f.masked(p.Mask), err
}

// ForgetOutput drops the data that a run of the check made or changed, since the next run will change it again.
func (s *Snapshot) ForgetOutput(beforeRun *Snapshot) {
	maps.DeleteFunc(s.Files, func(name string, f file) bool {
		return f.Kind == data && beforeRun.Files[name].Digest != f.Digest
	})
}

// Save writes the snapshot to a file that only its owner can read.
func (s *Snapshot) Save(path string) error {
	encoded, err := json.Marshal(s)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return textfile.Write(path, encoded, 0o600)
}

// Load reads what Save wrote.
func Load(path string) (*Snapshot, error) {
	encoded, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var s Snapshot
	return &s, json.Unmarshal(encoded, &s)
}

// Since lists what has changed since the baseline, other than harmlessly.
func (p Project) Since(ctx context.Context, baseline *Snapshot) (findings []Finding, err error) {
	now, err := p.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	for name, old := range baseline.Files {
		baseline.Files[name] = old.masked(p.Mask)  // more secrets may be known by now
		if _, listed := now.Files[name]; !listed { // it may only have become ignored, or have lost its last test
			if f, err := p.read(name, old.Kind); err == nil {
				now.Files[name] = f
			}
		}
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(baseline.Files)), maps.Keys(now.Files))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		what := judge(name, baseline, now)
		if what == "" {
			continue
		}
		finding := Finding{Path: name, What: what}
		old, existed := baseline.Files[name]
		current, exists := now.Files[name]
		if (!existed || old.Text != nil) && (!exists || current.Text != nil) {
			finding.Old = old.text()
			finding.New = current.text()
		}
		findings = append(findings, finding)
	}
	return findings, nil
}
