package checkpoint

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"lathe/internal/guard/survey"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/systest"
)

// settle waits until the tree's times can be trusted.
func (p *project) settle() {
	for settled := false; !settled; time.Sleep(time.Millisecond) {
		now := time.Now()
		entries, err := p.project.list(p.t.Context(), false)
		check(p.t, err)
		settled = !slices.ContainsFunc(entries, func(e entry) bool { return !survey.Settled(e.Info, now) })
	}
}

func TestAnUpdatedListingEqualsANewOne(t *testing.T) {
	for seed := range uint64(2 * systest.Rounds(3)) {
		random := rand.New(rand.NewPCG(seed, 7))
		p := newProject(t, randomScript(random, 40)+"\nmkdir -p x/y/z x.d x-d/y; touch x/y/z/f.log x/y/f x-d/y/f x.d/f")
		p.Limits.Watched *= int(seed % 2)
		t.Cleanup(p.Close)
		lines := []string{"touch x/y/z/new", "echo '*.log' > x/.gitignore", "echo z/ >> x/.gitignore", "rm x/.gitignore", "mv x/y y; mkdir x/y"}
		if !filepath.OnWindows { // where Git Bash makes a copy for a link
			lines = append(lines, "rm -r x-d; ln -s x x-d")
		}
		for _, line := range lines {
			p.settle() // only what has not changed lately is taken from the old listing
			p.user(line + "\n" + randomScript(random, random.IntN(3)))
			updated, err := p.project.list(t.Context(), false)
			check(t, err)
			fresh, err := New(p.dirs).project.list(t.Context(), false)
			check(t, err)
			equal(t, fmt.Sprintln(seed, line, updated), fmt.Sprintln(seed, line, fresh))
		}
	}
}

func TestAFileThatGitNoLongerExcludesIsCovered(t *testing.T) {
	p := newProject(t, "git init -q; mkdir sub; echo mine > sub/notes; echo notes > .git/info/exclude")
	p.agent("1", "true")
	p.user(": > .git/info/exclude")
	p.project.listed.at = time.Now().Add(time.Hour) // as if the tree had long been still
	p.agent("2", "echo theirs > sub/notes")
	has(t, p.undo(), "restore sub/notes")
}

func TestUndoKeepsWhatWasMovedOutOfAnIgnoredPlace(t *testing.T) {
	p := newProject(t, `printf 'data/\n*.db\n' > .gitignore; mkdir -p data/deep; echo one > data/deep/rows; echo two > a.db`)
	p.Limits.Ignored = 0
	p.settle()
	p.agent("1", "mv data kept; touch kept/more; mv a.db a.bak; echo new > kept.txt")
	has(t, p.undo(), "data/deep/rows was moved to kept/deep/rows", "a.db was moved to a.bak", "delete  kept.txt")
	equal(t, p.user("cat kept/deep/rows a.bak"), "one\ntwo\n")
}
