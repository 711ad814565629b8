package checkpoint

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/systest"
	"lathe/internal/sys/textfile"
)

func (p *project) path(name string) string { return filepath.Join(p.dirs.Root, name) }

func (p *project) write(name, text string) {
	p.t.Helper()
	check(p.t, textfile.Write(p.path(name), []byte(text), 0o644))
}

// during makes a change by Windows's own calls, as a turn's command.
func (p *project) during(change func()) {
	p.t.Helper()
	step := p.begin("1", Scope{Tree: true})
	change()
	check(p.t, step.End(p.t.Context()))
}

func TestUndoOfAFileThatIsHeldOpen(t *testing.T) {
	p := newProject(t, "echo old > a")
	before := tree(p.dirs.Root)
	p.during(func() { p.write("a", "new") })
	systest.Hold(t, p.path("a"), systest.OthersMayWrite)
	p.undo()
	equal(t, tree(p.dirs.Root), before)
}

func TestUndoThatAnotherProgramHindersCanBeRepeated(t *testing.T) {
	for _, held := range []string{"changed", "created"} {
		t.Run(held, func(t *testing.T) {
			p := newProject(t, "echo old > changed; echo old > other")
			before := tree(p.dirs.Root)
			p.during(func() {
				for _, name := range []string{"changed", "created", "other"} {
					p.write(name, "new")
				}
			})
			release := systest.Hold(t, p.path(held), systest.OthersMayRead)
			_, err := p.planUndo().Apply(false)
			has(t, fmt.Sprint(err), "restore "+held)
			equal(t, p.user("cat other "+held), "old\nnew")
			release()
			p.undo()
			equal(t, tree(p.dirs.Root), before)
		})
	}
}

func TestUndoOfReadOnlyFiles(t *testing.T) {
	p := newProject(t, "echo old > changed; echo old > deleted; echo old > locked")
	check(t, os.Chmod(p.path("changed"), 0o444))
	check(t, os.Chmod(p.path("deleted"), 0o444))
	before := tree(p.dirs.Root)
	p.during(func() {
		check(t, os.Remove(p.path("deleted")))
		check(t, os.Chmod(p.path("changed"), 0o666))
		for _, name := range []string{"changed", "created", "locked"} {
			p.write(name, "new")
			check(t, os.Chmod(p.path(name), 0o444))
		}
	})
	after := tree(p.dirs.Root)
	p.undo()
	equal(t, tree(p.dirs.Root), before)
	p.apply(p.Redo(t.Context()))
	equal(t, tree(p.dirs.Root), after)
}

func TestUndoOfARenameInCaseAlone(t *testing.T) {
	for _, names := range [][2]string{{"notes.txt", "Notes.TXT"}, {"UPPER", "upper"}, {"src", "Src"}, {"huge", "Huge"}} {
		t.Run(names[0], func(t *testing.T) {
			p := newProject(t, "echo n > notes.txt; echo u > UPPER; mkdir src; echo a > src/a; seq 1000 > huge")
			p.Limits.File = 1000
			before := tree(p.dirs.Root)
			step := p.begin("1", Scope{Tree: true, Paths: []string{p.path(names[0])}})
			check(t, os.Rename(p.path(names[0]), p.path("between")))
			check(t, os.Rename(p.path("between"), p.path(names[1])))
			check(t, step.End(t.Context()))
			after := tree(p.dirs.Root)
			report := p.undo()
			equal(t, tree(p.dirs.Root)+report, before+report)
			report = p.apply(p.Redo(t.Context()))
			equal(t, tree(p.dirs.Root)+report, after+report)
		})
	}
}

func TestUndoBelowALongPath(t *testing.T) {
	deep := strings.Repeat("a folder with a long name/", 20)
	p := newProject(t, "")
	p.write(deep+"changed", "old")
	p.write(deep+"deleted", "old")
	before := tree(p.dirs.Root)
	p.during(func() {
		p.write(deep+"changed", "new")
		p.write(deep+"folder/created", "new")
		check(t, os.Remove(p.path(deep+"deleted")))
	})
	p.undo()
	equal(t, tree(p.dirs.Root), before)
}
