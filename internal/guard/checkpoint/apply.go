package checkpoint

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

// Outcome is what applying a plan did.
type Outcome struct {
	// Restored counts the paths that were changed.
	Restored int
	// Left describes the paths that were left as they are, on purpose.
	Left []string
	// Saved is a folder with copies of the clashing files that were overwritten, or "".
	Saved string
}

func (o Outcome) String() string {
	text := "Restored " + wording.Count(o.Restored, "path") + ".\n"
	for _, what := range o.Left {
		text += "left: " + what + "\n"
	}
	if o.Saved != "" {
		text += "The versions that clashed are saved in " + o.Saved + "\n"
	}
	return text
}

// Apply carries out the plan. Files that clash are overwritten only if asked.
// What it replaces is saved first, so a redo can bring it back. After an error
// the plan can be made and applied again.
func (p *Plan) Apply(overwrite bool) (o Outcome, err error) {
	s := p.store
	err = s.locked(func() error {
		files, stored, err := p.saveReplaced(overwrite, &o)
		if err != nil {
			return err
		}
		byArea := map[*area][]File{}
		for _, f := range files {
			byArea[f.area] = append(byArea[f.area], f)
		}
		var failure error
		for _, a := range slices.SortedFunc(maps.Keys(byArea), func(a, b *area) int { return strings.Compare(a.root, b.root) }) {
			failure = errors.Join(failure, a.restore(byArea[a], &o))
		}
		r := record{Kind: p.kind, Head: s.head()}
		r.Turn = p.turn
		if failure == nil {
			r.Reverts, r.Amends = p.reverts, p.amends
		}
		for _, f := range files {
			if now, _ := f.observe(); !now.same(f.now) {
				r.Changes = append(r.Changes, change{Root: f.area.name(), Path: name(f.rel), Before: f.now, After: now})
			}
		}
		o.Restored = len(r.Changes)
		return errors.Join(failure, s.append(r, stored+p.stored), s.markRestored())
	})
	return o, err
}

// saveReplaced keeps what each file holds now, and gives those that are to be restored.
func (p *Plan) saveReplaced(overwrite bool, o *Outcome) (files []File, stored int64, err error) {
	for _, f := range p.Files {
		now, content := f.observe()
		if !now.same(f.now) {
			return nil, 0, fmt.Errorf("%s has just changed; nothing was restored, so try again", tool.ShowPath(f.Path))
		}
		if f.Clash != "" && !overwrite {
			o.Left = append(o.Left, tool.ShowPath(f.Path)+": "+f.Clash)
			continue
		}
		size, err := p.store.keep(now, content)
		if err == nil && f.Clash != "" && now.Kind == file {
			err = p.store.saveClash(o, f.Path, content)
		}
		if err != nil {
			return nil, 0, fmt.Errorf("save %s: %w; nothing was restored", tool.ShowPath(f.Path), err)
		}
		files = append(files, f)
		stored += size
	}
	return files, stored, nil
}

// saveClash keeps a plain copy of work that is about to be overwritten, for a month.
func (s *Store) saveClash(o *Outcome, path string, content []byte) error {
	if o.Saved == "" {
		parent := filepath.Join(s.history, "overwritten")
		removeUnused(parent)
		if err := os.MkdirAll(parent, 0o700); err != nil {
			return err
		}
		saved, err := os.MkdirTemp(parent, time.Now().Format("2006-01-02-150405-"))
		if err != nil {
			return err
		}
		o.Saved = filepath.Clean(saved)
	}
	return textfile.Write(filepath.Join(o.Saved, path), content, 0o600)
}
