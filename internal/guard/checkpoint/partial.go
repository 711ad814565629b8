package checkpoint

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/walk"
	"lathe/internal/tool"
)

// amendment says that a step's change to one path was taken back, in whole or in part.
// It holds for as long as the undo that made it does, so a redo cancels it.
type amendment struct {
	Step string `json:"step"`
	Root name   `json:"root,omitempty"`
	Path name   `json:"path"`
	// After, if set, is what is left of the change. Its content is among the objects.
	After *state `json:"after,omitempty"`
	// Doubt is that of what is left.
	Doubt string `json:"doubt,omitempty"`
}

// amended applies the undos' amendments, and drops each step of which nothing is left.
func amended(steps, undos []record) (left []record) {
	bySteps := map[string]map[location]amendment{}
	for _, undo := range undos {
		for _, a := range undo.Amends {
			if bySteps[a.Step] == nil {
				bySteps[a.Step] = map[location]amendment{}
			}
			bySteps[a.Step][location{a.Root, a.Path}] = a
		}
	}
	for _, step := range steps {
		amendments := bySteps[step.ID]
		if amendments != nil {
			step.Changes = amend(step.Changes, amendments)
		}
		if amendments == nil || len(step.Changes) > 0 {
			left = append(left, step)
		}
	}
	return left
}

func amend(changes []change, amendments map[location]amendment) (left []change) {
	for _, c := range changes {
		a, isAmended := amendments[location{c.Root, c.Path}]
		if isAmended && a.After == nil {
			continue
		}
		if isAmended {
			c.After, c.Doubt = *a.After, a.Doubt
		}
		left = append(left, c)
	}
	return left
}

// UndoPaths plans taking back what was done to each absolute path, or inside it, in the latest turn that changed it.
func (s *Store) UndoPaths(ctx context.Context, targets []string) (*Plan, error) {
	return s.planWith(ctx, undoRecord, func(p *Plan, steps, _ []record) error {
		steps = slices.DeleteFunc(steps, func(r record) bool { return r.Git != "" })
		wanted := map[Turn][]string{}
		for _, target := range targets {
			turn, found := s.lastToChange(steps, target)
			if !found {
				return fmt.Errorf("%w: no change to %s is left in the checkpoints of %s", ErrNothing, tool.ShowPath(target), tool.ShowPath(s.project.root))
			}
			wanted[turn] = append(wanted[turn], target)
		}
		p.mergePart(s.narrow(steps, wanted))
		return nil
	})
}

// UndoWithin plans taking back what the selected calls did to one absolute path.
func (s *Store) UndoWithin(ctx context.Context, selection Selection, target string) (*Plan, error) {
	return s.planWith(ctx, undoRecord, func(p *Plan, steps, _ []record) error {
		steps = selected(steps, selection)
		wanted := map[Turn][]string{}
		for _, step := range steps {
			wanted[step.Turn] = []string{target}
		}
		steps = s.narrow(steps, wanted)
		if len(steps) == 0 {
			return ErrNothing
		}
		p.mergePart(steps)
		return nil
	})
}

func (s *Store) pathOf(c change) string { return s.area(string(c.Root)).absolute(string(c.Path)) }

func (s *Store) lastToChange(steps []record, target string) (Turn, bool) {
	for _, step := range slices.Backward(steps) {
		if slices.ContainsFunc(step.Changes, func(c change) bool { return paths.Within(s.pathOf(c), target) }) {
			return step.Turn, true
		}
	}
	return Turn{}, false
}

// narrow keeps the changes to the paths that are wanted of each turn, and to the folders that must come or go with them.
func (s *Store) narrow(steps []record, wanted map[Turn][]string) (narrowed []record) {
	steps = slices.DeleteFunc(steps, func(r record) bool { return wanted[r.Turn] == nil })
	leadsToWanted, leadsToOthers := map[string]bool{}, map[string]bool{}
	for _, step := range steps {
		for _, c := range step.Changes {
			if path := s.pathOf(c); paths.WithinAny(path, wanted[step.Turn]) {
				markFolders(leadsToWanted, path)
			}
		}
	}
	for _, step := range steps {
		for _, c := range step.Changes {
			if path := s.pathOf(c); !paths.WithinAny(path, wanted[step.Turn]) && !leadsToWanted[path] {
				markFolders(leadsToOthers, path)
			}
		}
	}
	for _, step := range steps {
		step.Changes = slices.DeleteFunc(slices.Clone(step.Changes), func(c change) bool {
			path := s.pathOf(c)
			wasRemoved := c.Before.Kind == folder && c.After.Kind != folder
			willBeEmpty := c.Before.Kind != folder && c.After.Kind == folder && !leadsToOthers[path]
			goesAlong := leadsToWanted[path] && (wasRemoved || willBeEmpty)
			return !goesAlong && !paths.WithinAny(path, wanted[step.Turn])
		})
		if len(step.Changes) > 0 {
			step.Uncovered, step.Unseen = nil, nil
			narrowed = append(narrowed, step)
		}
	}
	return narrowed
}

func markFolders(marks map[string]bool, path string) {
	for dir := filepath.Dir(path); !marks[dir]; dir = filepath.Dir(dir) {
		marks[dir] = true
	}
}

// mergePart is merge for steps that were narrowed. The rest of each stays in effect.
func (p *Plan) mergePart(steps []record) {
	p.merge(steps)
	p.reverts = nil
	for _, step := range steps {
		for _, c := range step.Changes {
			p.amends = append(p.amends, amendment{Step: step.ID, Root: c.Root, Path: c.Path})
		}
	}
}

// Edit is a change that the user makes to a file in order to take something back.
type Edit struct {
	// Path is absolute, and Was is what it is known to hold, if it exists.
	Path string
	Was  []byte
	// Content is what it gets, unless Delete is set. Mode, if set, replaces its mode, and fs.ModeSymlink makes it a link.
	Content []byte
	Mode    fs.FileMode
	Delete  bool
}

// Rewrite plans an edit of a file in the project that belongs to no call's change. Redo covers it.
func (s *Store) Rewrite(ctx context.Context, conversation string, e Edit) (*Plan, error) {
	return s.planWith(ctx, undoRecord, func(p *Plan, _, _ []record) error {
		rel, inside := s.project.relative(e.Path)
		if !inside {
			return fmt.Errorf("%s is outside the project", tool.ShowPath(e.Path))
		}
		p.turn = Turn{Conversation: conversation}
		return p.edit(s.project, rel, e)
	})
}

// Reduce plans an edit that takes back part of the diff. Left is its new side without that part.
func (d Diff) Reduce(ctx context.Context, e Edit, left Sides) (*Plan, error) {
	s := d.area.store
	return s.planWith(ctx, undoRecord, func(p *Plan, _, _ []record) error {
		after := stateOf(walk.Entry{Kind: walk.File, Info: walk.Info{Mode: d.span.last.Mode}}, left.New)
		rest := amendment{Step: d.span.step, Root: d.at.root, Path: d.at.path, After: &after, Doubt: d.span.doubt}
		if left.Edited {
			rest.Doubt = "it has changed since"
		}
		p.turn, p.amends = d.origin.Turn, []amendment{rest}
		if err := p.keep(after, left.New); err != nil {
			return err
		}
		return p.edit(d.area, string(d.at.path), e)
	})
}

func (p *Plan) edit(a *area, rel string, e Edit) error {
	now, content := a.observe(rel)
	if now.Kind == opaque || now.Kind == folder {
		return fmt.Errorf("%s is %w", a.show(rel), ErrOpaque)
	}
	if !slices.Equal(content, e.Was) {
		return fmt.Errorf("%s has just changed; nothing was restored, so try again", a.show(rel))
	}
	entry := walk.Entry{Kind: walk.File, Info: walk.Info{Mode: now.Mode, Inode: now.Inode}}
	if e.Mode&fs.ModeSymlink != 0 {
		entry.Kind = walk.Symlink
	} else if e.Mode != 0 {
		entry.Mode = e.Mode
	}
	var target state
	if !e.Delete {
		target = stateOf(entry, e.Content)
	}
	p.Files = append(p.Files, p.file(a, rel, now, target, ""))
	return p.keep(target, e.Content)
}

func (p *Plan) keep(st state, content []byte) error {
	size, err := p.store.keep(st, content)
	p.stored += size
	return err
}
