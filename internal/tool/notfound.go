package tool

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/walk"
)

// NotFound is the error for a path that does not exist. It names the likely
// right one, and leaves the choice to the model: the gate admitted only path.
func (w *Workspace) NotFound(ctx context.Context, path string, hidden func(string) bool) error {
	if target, err := os.Readlink(w.Disk(path)); err == nil {
		return fmt.Errorf("%s is a symbolic link to %s, which does not exist", w.Rel(path), target)
	}
	offer := func(paths []string, format string) string {
		var names []string
		for _, p := range paths {
			if len(names) < 4 && !hidden(p) {
				names = append(names, fmt.Sprintf(format, w.Rel(p)))
			}
		}
		return strings.Join(names, " or ")
	}
	if names := offer(w.lookalikes(path), "%+q"); names != "" {
		return fmt.Errorf("%s does not exist, but a name that looks the same does; use the exact characters of %s", w.Rel(path), names)
	}
	if names := offer(w.similar(ctx, path), "%s"); names != "" {
		return fmt.Errorf("%s does not exist; did you mean %s?", w.Rel(path), names)
	}
	return fmt.Errorf("%s does not exist; find it with Glob (relative paths start at %s)", w.Rel(path), w.Root)
}

// Plain folds the differences that are hard to see: composed or decomposed
// accents, curly quotes, dashes and kinds of space.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r < 0x80:
			return r
		case strings.ContainsRune("‘’ʼ", r):
			return '\''
		case r == '“' || r == '”':
			return '"'
		case unicode.Is(unicode.Pd, r):
			return '-'
		case unicode.IsSpace(r):
			return ' '
		case unicode.Is(unicode.Cf, r):
			return -1
		}
		return r
	}, norm.NFC.String(text))
}

// lookalikes lists the existing paths that Plain cannot tell from path.
func (w *Workspace) lookalikes(path string) []string {
	if _, err := os.Stat(w.Disk(path)); err == nil || filepath.Dir(path) == path {
		return []string{path}
	}
	var found []string
	want := Plain(filepath.Base(path))
	for _, dir := range w.lookalikes(filepath.Dir(path)) {
		entries, _ := os.ReadDir(w.Disk(dir))
		for _, e := range entries {
			if Plain(e.Name()) == want {
				found = append(found, filepath.Join(dir, e.Name()))
			}
		}
	}
	return found
}

// similar lists near misses in path's folder and its name elsewhere in the
// project, those that end most like path first.
func (w *Workspace) similar(ctx context.Context, path string) []string {
	dir := filepath.Dir(path)
	name := strings.ToLower(filepath.Base(path))
	stem := func(s string) string { return strings.TrimSuffix(s, filepath.Ext(s)) }
	var found []string
	entries, _ := os.ReadDir(w.Disk(dir))
	for _, e := range entries {
		other := strings.ToLower(e.Name())
		if stem(name) != "" && stem(other) == stem(name) || oneSlipApart(name, other) {
			found = append(found, filepath.Join(dir, e.Name()))
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 300*time.Millisecond)
	defer cancel()
	all, _ := walk.List(ctx, w.Disk(w.Root), walk.Options{Dirs: true, MaxFiles: 100_000})
	for _, e := range all {
		if !strings.EqualFold(filepath.Base(e.Path), name) {
			continue
		}
		if other := filepath.Join(w.Root, e.Path); filepath.Dir(other) != dir {
			found = append(found, other)
		}
	}
	slices.SortStableFunc(found, func(a, b string) int { return cmp.Compare(sharedEnd(b, path), sharedEnd(a, path)) })
	return found
}

// oneSlipApart reports whether two names of some length differ only in a run of
// at most two bytes: a swap, a wrong letter, a missing one.
func oneSlipApart(a, b string) bool {
	if min(len(a), len(b)) < 6 {
		return false
	}
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	return max(len(a), len(b))-sharedEnd(a, b) <= 2
}

func sharedEnd(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}
