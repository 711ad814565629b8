package checkpoint

import (
	"io"
	"os"
	"testing"

	"lathe/internal/sys/clone"
	"lathe/internal/sys/filepath"
)

func TestUndoRestoresFromWholeClones(t *testing.T) {
	cloneWhole = func(source *os.File, path string) error { // like a clone, it leaves the source's offset alone
		data, err := io.ReadAll(io.NewSectionReader(source, 0, 1<<30))
		check(t, err)
		return os.WriteFile(path, data, 0o400)
	}
	t.Cleanup(func() { cloneWhole = clone.Whole })
	p := newProject(t, "head -c 1500000 /dev/urandom >a; echo small >b; head -c 2000000 /dev/urandom >c; echo small >d")
	before := tree(p.dirs.Root)
	p.agent("first", "echo more >>b")
	between := tree(p.dirs.Root)
	clones, _ := filepath.Glob(filepath.Join(p.mirror, "*.clones", "*"))
	if len(clones) != 2 {
		t.Fatalf("the clones are %q", clones)
	}
	p.restart()
	p.agent("second", "echo more >>a; rm c d")
	p.undo()
	equal(t, tree(p.dirs.Root), between)
	p.undo()
	equal(t, tree(p.dirs.Root), before)
}
