package review

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"lathe/internal/protocol"
	"lathe/internal/sys/linediff"
	"lathe/internal/ui/terminal/keymap"
)

// shrinking is a set of random files, each of which leaves it when it is taken back.
func shrinking(random *rand.Rand) protocol.ChangeSet {
	var files []protocol.ReviewedFile
	for i := range random.IntN(12) {
		version := func() (lines []string) {
			for range random.IntN(30) {
				lines = append(lines, strings.Repeat("宽 x", random.IntN(4)*random.IntN(30))+"\n")
			}
			return lines
		}
		before, after, path := version(), version(), fmt.Sprintf("%02d/%s.go", i, strings.Repeat("a", random.IntN(90)))
		files = append(files, protocol.ReviewedFile{
			ChangedFile: protocol.ChangedFile{Path: path},
			Count:       func(context.Context) protocol.ChangedFile { return protocol.ChangedFile{Counted: true, Added: 1} },
			Open: func(context.Context) protocol.FileDiff {
				refuse := func(context.Context, int) error { return errors.New("no") }
				return protocol.FileDiff{Old: slices.Clone(before), New: slices.Clone(after), Hunks: linediff.Between(before, after), TakeBack: refuse}
			},
			TakeBack: func(_ context.Context, force bool) error {
				if !force && i%2 == 0 {
					return protocol.Clash("it has changed since")
				}
				files = slices.DeleteFunc(files, func(f protocol.ReviewedFile) bool { return f.Path == path })
				return nil
			},
		})
	}
	return protocol.ChangeSet{Label: "Set", Files: func(context.Context) ([]protocol.ReviewedFile, error) { return slices.Clone(files), nil }}
}

// Whatever is pressed, however late the work ends, the page fits the screen and shows the cursor.
func TestAnyKeysOnAnyScreen(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 3))
		var pending []func(context.Context) func()
		keys := &keymap.Map{}
		b := Open(
			protocol.Review{Sets: []protocol.ChangeSet{shrinking(random), shrinking(random)}, Redo: func(context.Context) error { return nil }},
			Host{
				Keys: keys, Name: func(path string) string { return path }, Close: func(string, bool) {},
				Go:   func(work func(context.Context) func()) { pending = append(pending, work) },
				Edit: func(_ string, _ int, then func(error)) { then(nil) },
			})
		for range 120 {
			typed := []rune("jjjjkklhnpb gG/uUyrevcs?q1\r\r\t\x1b")
			key := tea.Key{Code: typed[random.IntN(len(typed))]}
			if key.Code >= ' ' {
				key.Text = string(key.Code)
			}
			b.Press(key, keys.Action(keymap.Name(key), keymap.Review))
			for len(pending) > 0 && random.IntN(4) > 0 {
				work := pending[0]
				pending = pending[1:]
				work(t.Context())()
			}
			width, height := 1+random.IntN(140), 1+random.IntN(40)
			page := b.View(width, height, nil)
			if height > 3 && len(page.Rows) != height || !page.Caret.Hidden && page.Caret.Row >= len(page.Rows) {
				t.Fatalf("seed %d: %d rows and the caret at %v on %d by %d", seed, len(page.Rows), page.Caret, width, height)
			}
			if shown := fmt.Sprint(page.Rows); b.prompt == nil && b.news == "" && len(b.lines) > 0 && width > 30 && height > 12 && !strings.Contains(shown, "❯") {
				t.Fatalf("seed %d: no cursor on %d by %d in %s", seed, width, height, shown)
			}
		}
	}
}

// The user's own files come before ignored ones, so a list is not in the order of its paths.
func TestTheCursorStaysOnItsFileInAnyOrder(t *testing.T) {
	paths := []string{"src/b.go", "src/c.go", "a.log", "dist/a.js"}
	for place, path := range paths {
		var files []protocol.ReviewedFile
		for _, path := range paths {
			before, after := []string{"old\n"}, []string{"new\n"}
			files = append(files, protocol.ReviewedFile{
				ChangedFile: protocol.ChangedFile{Path: path},
				Open: func(context.Context) protocol.FileDiff {
					takeBack := func(context.Context, int) error { return nil }
					return protocol.FileDiff{Old: before, New: after, Hunks: linediff.Between(before, after), TakeBack: takeBack}
				},
			})
		}
		set := protocol.ChangeSet{Files: func(context.Context) ([]protocol.ReviewedFile, error) { return files, nil }}
		b := Open(protocol.Review{Sets: []protocol.ChangeSet{set}}, Host{
			Keys: &keymap.Map{}, Name: func(path string) string { return path },
			Go: func(work func(context.Context) func()) { work(t.Context())() },
		})
		for range place {
			b.Press(tea.Key{}, "diff:nextFile")
		}
		b.Press(tea.Key{}, "diff:undoHunk")
		if b.file.Path != path {
			t.Errorf("after a hunk of %s was taken back, the cursor is in %s", path, b.file.Path)
		}
	}
}
