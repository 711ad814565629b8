package checkpoint

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"lathe/internal/sys/linediff"
	"lathe/internal/sys/systest"
	"lathe/internal/sys/textfile"
)

func everything(Origin) bool { return true }

func (p *project) diffs(selection Selection) []Diff {
	p.t.Helper()
	h, err := p.History(p.t.Context())
	check(p.t, err)
	return h.Diffs(selection)
}

func (p *project) describe(selection Selection) (text string) {
	for _, d := range p.diffs(selection) {
		sides, err := d.Sides()
		check(p.t, err)
		text += fmt.Sprintf("%s %q %q %v\n", d.Path[len(p.dirs.Root)+1:], sides.Old, sides.New, sides.Edited)
	}
	return text
}

// Path by path, in any order, undo must reach the tree before the turn, and redo must retrace each step.
func TestUndoOfRandomPaths(t *testing.T) {
	for seed := range uint64(systest.Rounds(15)) {
		random := rand.New(rand.NewPCG(seed, 6))
		p := newProject(t, randomScript(random, 30))
		before := tree(p.dirs.Root)
		p.agent("1", randomScript(random, 6)+"\necho 1 >> log")
		p.agent("1", randomScript(random, 6))
		diffs := p.diffs(everything)
		random.Shuffle(len(diffs), func(i, j int) { diffs[i], diffs[j] = diffs[j], diffs[i] })
		var states []string
		for _, d := range diffs {
			state := tree(p.dirs.Root)
			if p.apply(p.UndoPaths(t.Context(), []string{d.Path})) != "" {
				states = append(states, state)
			}
		}
		equal(t, p.describe(everything), "")
		state := tree(p.dirs.Root)
		if p.undo() != "" { // only folders are left
			states = append(states, state)
		}
		equal(t, tree(p.dirs.Root), before)
		for i := len(states) - 1; i >= 0; i-- {
			report := p.apply(p.Redo(t.Context()))
			equal(t, tree(p.dirs.Root)+report, states[i]+report)
		}
	}
}

func TestUndoOfAPathGoesBackATurnAtATime(t *testing.T) {
	p := newProject(t, "echo 0 > a; echo 0 > b")
	p.agent("1", "echo 1 > a; echo 1 > b; mkdir -p d/e; echo 1 > d/e/f; echo 1 > d/g")
	p.agent("2", "echo 2 > a")
	undo := func(path string) string { return p.apply(p.UndoPaths(t.Context(), []string{p.dirs.Root + "/" + path})) }
	undo("a")
	equal(t, p.user("cat a b"), "1\n1\n")
	undo("a")
	equal(t, p.user("cat a b"), "0\n1\n")
	equal(t, undo("d/e/f"), "delete  d/e/\ndelete  d/e/f\nRestored 2 paths.\n")
	equal(t, p.undo(), "restore b\ndelete  d/\ndelete  d/g\nRestored 3 paths.\n")
	equal(t, p.undo(), "")
}

func TestDiffsByTurnAndAgent(t *testing.T) {
	p := newProject(t, "echo 0 > a")
	p.agent("1", "echo 1 > a")
	step, err := p.Begin(t.Context(), Origin{Turn{"conversation", "2"}, "agent", "call"}, Scope{Tree: true})
	check(t, err)
	p.user("echo 2 > a; echo 2 > b")
	check(t, step.End(t.Context()))
	p.user("echo mine >> b")
	equal(t, p.describe(func(o Origin) bool { return o.ID == "1" }), `a "0\n" "1\n" false`+"\n")
	equal(t, p.describe(func(o Origin) bool { return o.Agent == "agent" }), `a "1\n" "2\n" false`+"\n"+`b "" "2\nmine\n" true`+"\n")
	has(t, p.describe(everything), `a "0\n" "2\n"`)
}

func TestTakingBackOneHunk(t *testing.T) {
	p := newProject(t, "seq 9 > a")
	p.agent("1", "sed -i.bak 's/1/one/; s/9/nine/' a; rm a.bak")
	began := time.Now()
	d := p.diffs(everything)[0]
	sides, err := d.Sides()
	check(t, err)
	lines, err := linediff.Of(sides.Old, sides.New, textfile.Encoding{})
	check(t, err)
	left := lines.Without(lines.Hunks[0])
	p.apply(d.Reduce(t.Context(), Edit{Was: sides.New, Content: left}, Sides{New: left}))
	equal(t, p.user("head -1 a; tail -1 a"), "1\nnine\n")
	if plan := p.planUndo(); plan.Clashes() {
		t.Errorf("what is left of the turn clashes: %s", plan)
	}
	told, err := p.RestoredSince(t.Context(), func(o Origin) bool { return o.ID == "1" }, began)
	if err != nil || len(told) != 1 || !strings.HasSuffix(told[0].Diffs[0].Path, "/a") {
		t.Errorf("restored: %v, %v", told, err)
	}
	p.apply(p.Redo(t.Context()))
	has(t, p.describe(everything), `"one\n2`)
	if _, err := d.Reduce(t.Context(), Edit{Was: left}, Sides{}); err == nil {
		t.Error("an edit of a stale version was planned")
	}
}

func TestAnUndoDuringACommandIsNotTheCommands(t *testing.T) {
	p := newProject(t, "echo 0 > a")
	p.agent("1", "echo 1 > a")
	long := p.begin("2", Scope{Tree: true})
	p.undo()
	check(t, errors.Join(os.WriteFile(p.dirs.Root+"/b", nil, 0o644), long.End(t.Context())))
	equal(t, p.planUndo().String(), "delete  b\n")
}
