package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

// ErrNothing says that there is nothing to undo or redo.
var ErrNothing = errors.New("nothing to restore")

// Plan is what an undo or a redo would do. Making one changes nothing in the project.
type Plan struct {
	Files []File
	// HeadMoved describes a change of commit since the checkpoint, if there was one.
	HeadMoved string
	// Uncovered describes what cannot be restored.
	Uncovered []string

	store *Store
	kind  string
	// turn is the last one whose work it takes back.
	turn    Turn
	reverts []string
	amends  []amendment
	unseen  []string
	// stored counts the bytes that planning added to the objects.
	stored int64
}

// File is one path that a plan would change.
type File struct {
	// Path is relative to the project, or else absolute.
	Path string
	// Clash says why restoring it would lose work that is not the agent's, if it would.
	Clash string

	area        *area
	rel         string
	now, target state
	// hasTwin says that the plan also has this path in another spelling.
	hasTwin bool
}

// Undo plans taking back the latest turn that changed anything.
func (s *Store) Undo(ctx context.Context) (*Plan, error) {
	return s.plan(ctx, undoRecord, func(steps, _ []record) []record {
		if len(steps) == 0 {
			return nil
		}
		last := steps[len(steps)-1].Turn
		return slices.DeleteFunc(steps, func(r record) bool { return r.Turn != last })
	})
}

// Rewind plans taking back the turns with these ids.
func (s *Store) Rewind(ctx context.Context, turns []string) (*Plan, error) {
	return s.plan(ctx, undoRecord, func(steps, _ []record) []record {
		return slices.DeleteFunc(steps, func(r record) bool { return !slices.Contains(turns, r.Turn.ID) })
	})
}

// Redo plans taking back the latest undo or rewind.
func (s *Store) Redo(ctx context.Context) (*Plan, error) {
	return s.plan(ctx, redoRecord, func(_, undos []record) []record { return undos[max(0, len(undos)-1):] })
}

// plan reverts the records that choose picks from those that are still in effect.
func (s *Store) plan(ctx context.Context, kind string, choose func(steps, undos []record) []record) (*Plan, error) {
	return s.planWith(ctx, kind, func(p *Plan, steps, undos []record) error {
		chosen := choose(steps, undos)
		if len(chosen) == 0 {
			return ErrNothing
		}
		p.merge(chosen)
		return nil
	})
}

// planWith has fill make a plan from the records that are still in effect.
func (s *Store) planWith(ctx context.Context, kind string, fill func(p *Plan, steps, undos []record) error) (*Plan, error) {
	p := &Plan{store: s, kind: kind}
	err := s.locked(func() error {
		records, damaged, err := s.settledRecords(ctx)
		if err != nil {
			return err
		}
		if damaged > 0 {
			p.Uncovered = append(p.Uncovered, fmt.Sprintf("whatever was in %s of %s", wording.Count(damaged, "damaged line"), s.journal()))
		}
		steps, undos := inEffect(records)
		return fill(p, steps, undos)
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// settledRecords is records, after it has added what killed calls and background commands have changed.
func (s *Store) settledRecords(ctx context.Context) (records []record, damaged int, err error) {
	if err := s.recoverParts(ctx); err != nil {
		return nil, 0, fmt.Errorf("record the last call's changes: %w", err)
	}
	s.cutLingering(ctx, Turn{})
	return s.records()
}

func inEffect(records []record) (steps, undos []record) {
	reverted := map[string]bool{}
	for _, r := range slices.Backward(records) {
		if reverted[r.ID] {
			continue
		}
		for _, id := range r.Reverts {
			reverted[id] = true
		}
		switch r.Kind {
		case stepRecord:
			steps = append(steps, r)
		case undoRecord:
			undos = append(undos, r)
		}
	}
	slices.Reverse(steps)
	slices.Reverse(undos)
	return amended(leaveGains(steps), undos), undos
}

// location is a path in one of the areas.
type location struct{ root, path name }

// span is all that some records did to one path.
type span struct {
	first, last state
	began       time.Time
	clash       string
	// step, origin and doubt are those of the last change.
	step   string
	origin Origin
	doubt  string
}

func spansOf(records []record) map[location]*span {
	spans := map[location]*span{}
	for _, r := range records {
		for _, c := range r.Changes {
			at := location{c.Root, c.Path}
			sp := spans[at]
			switch {
			case sp == nil:
				sp = &span{first: c.Before, began: r.Began}
				spans[at] = sp
			// Calls that overlap see the same changes, and the one that ends last may have begun first.
			case r.Began.Before(sp.began):
				sp.first, sp.began = c.Before, r.Began
			case !c.Before.same(sp.last) && !c.Before.same(sp.first):
				sp.clash = "someone else changed it between the agent's changes"
			}
			sp.last, sp.clash = c.After, cmp.Or(c.Doubt, sp.clash)
			sp.step, sp.origin, sp.doubt = r.ID, r.Origin, c.Doubt
			if r.Interrupted {
				sp.clash = "lathe was killed during the call or the disk was full, so this change may not be the agent's"
			}
		}
	}
	return spans
}

// merge takes each path back to how it was before the first of the records.
func (p *Plan) merge(records []record) {
	for _, r := range records {
		p.turn = r.Turn
		p.reverts = append(p.reverts, r.ID)
		p.unseen = append(p.unseen, r.Unseen...)
		p.Uncovered = append(p.Uncovered, r.Uncovered...)
		if r.Expired {
			p.Uncovered = append(p.Uncovered, "older changes, which were dropped to keep the checkpoints within their size limit")
		}
	}
	slices.Sort(p.Uncovered)
	slices.Sort(p.unseen)
	p.Uncovered, p.unseen = slices.Compact(p.Uncovered), slices.Compact(p.unseen)

	spans := spansOf(records)
	hasTwin := twins(spans)
	for at, sp := range spans {
		f := p.file(p.store.area(string(at.root)), string(at.path), state{}, sp.first, sp.clash)
		f.hasTwin = hasTwin[at]
		f.now, _ = f.observe()
		if f.now.same(sp.first) || sp.first.same(sp.last) && sp.clash == "" {
			continue
		}
		if !f.now.same(sp.last) {
			f.Clash = "it has changed since"
		}
		p.Files = append(p.Files, f)
	}
	slices.SortFunc(p.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	p.noteHead(records[0].Head)
}

func (p *Plan) file(a *area, rel string, now, target state, clash string) File {
	path, inside := p.store.project.relative(a.absolute(rel))
	if !inside {
		path = a.absolute(rel)
	}
	return File{Path: path, Clash: clash, area: a, rel: rel, now: now, target: target}
}

func (p *Plan) noteHead(then string) {
	now := p.store.head()
	restoresRefs := slices.ContainsFunc(p.Files, func(f File) bool {
		return f.area != p.store.project && (strings.HasPrefix(f.rel, "refs/") || f.rel == "HEAD")
	})
	if then == now || len(p.Files) == 0 || restoresRefs && now == "" { // a repository that is broken needs no question
		return
	}
	outcome := "files are restored, and commits are left as they are"
	if restoresRefs {
		outcome = "it is moved back, with the files"
	}
	short := func(commit string) string { return cmp.Or(commit[:min(len(commit), 8)], "no commit") }
	p.HeadMoved = fmt.Sprintf("HEAD has moved from %q to %q; %s", short(then), short(now), outcome)
}

// Clashes reports whether any file has a Clash.
func (p *Plan) Clashes() bool {
	return slices.ContainsFunc(p.Files, func(f File) bool { return f.Clash != "" })
}

// NeedsYes reports whether the user must agree before the plan is applied.
func (p *Plan) NeedsYes() bool { return p.HeadMoved != "" || p.Clashes() }

// String lists the plan, a line for each file. It is safe to print.
func (p *Plan) String() string {
	var out strings.Builder
	for _, f := range p.Files {
		verb, path := "restore", f.Path
		if f.target.Kind == absent {
			verb = "delete "
		}
		if f.target.Kind == folder || f.target.Kind == absent && f.now.Kind == folder {
			path += "/"
		}
		out.WriteString(verb + " " + tool.ShowPath(path))
		if f.Clash != "" {
			out.WriteString("  (clash: " + f.Clash + ")")
		}
		out.WriteString("\n")
	}
	if p.HeadMoved != "" {
		out.WriteString(p.HeadMoved + "\n")
	}
	for _, what := range p.Uncovered {
		out.WriteString("not restored: " + what + "\n")
	}
	if len(p.unseen) > 0 {
		out.WriteString("not covered: anything that commands changed inside " + strings.Join(p.unseen, " ") + "\n")
	}
	return out.String()
}
