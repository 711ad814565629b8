package review

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"lathe/internal/guard/checkpoint"
	"lathe/internal/guard/replica"
	"lathe/internal/protocol"
	"lathe/internal/sys/linediff"
	"lathe/internal/sys/textfile"
	"lathe/internal/tool"
)

// file is one changed file, whether checkpoints or git know its old version.
type file struct {
	*reviewer
	protocol.ChangedFile
	isLink           bool
	oldMode, newMode fs.FileMode

	sides func(context.Context) (checkpoint.Sides, error)
	// restore plans taking all of it back. Caution, if set, is why that always needs a yes.
	restore func(context.Context) (*checkpoint.Plan, error)
	caution protocol.Clash
	// reduce plans an edit that leaves only a part of the change.
	reduce func(ctx context.Context, edit checkpoint.Edit, left checkpoint.Sides) (*checkpoint.Plan, error)
}

func (f *file) reviewed() protocol.ReviewedFile {
	return protocol.ReviewedFile{ChangedFile: f.ChangedFile, Count: f.count, Open: f.open, TakeBack: f.takeBack}
}

// touched describes a file that a call has just changed. It can only be counted.
func (r *reviewer) touched(t tool.Touched) *file {
	_, missing := os.Lstat(t.Path)
	f := &file{reviewer: r, ChangedFile: protocol.ChangedFile{Path: t.Path, Created: t.Before == nil, Deleted: missing != nil}}
	f.sides = func(context.Context) (sides checkpoint.Sides, err error) {
		if !f.Created {
			sides.Old, err = t.Before()
		}
		if err == nil {
			sides.New, err = onDisk(t.Path)
		}
		return sides, err
	}
	return f
}

// largestRead is the size of the largest file that checkpoints keep.
const largestRead = 32 << 20

// onDisk gives a file's bytes, a link's target, or nothing if there is neither.
func onDisk(path string) ([]byte, error) {
	if target, err := os.Readlink(path); err == nil {
		return []byte(target), nil
	}
	content, _, err := textfile.Read(path, largestRead)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

func (f *file) compare(before, after []byte) (*linediff.Diff, error) {
	return linediff.Of(before, after, f.Workspace().Encodings.Of(f.Path))
}

func (f *file) load(ctx context.Context) (checkpoint.Sides, *linediff.Diff, error) {
	sides, err := f.sides(ctx)
	if err != nil {
		return sides, nil, err
	}
	lines, err := f.compare(sides.Old, sides.New)
	return sides, lines, err
}

func (f *file) count(ctx context.Context) protocol.ChangedFile {
	counted := f.ChangedFile
	if _, lines, err := f.load(ctx); err == nil {
		counted.Added, counted.Removed = lines.Counts()
		counted.Counted = true
	}
	return counted
}

func (f *file) open(ctx context.Context) (d protocol.FileDiff) {
	if f.Gate.Hidden(f.Path) {
		return protocol.FileDiff{Notes: []string{"It is kept secret."}}
	}
	if f.isLink {
		d.Notes = append(d.Notes, "It is a link.")
	} else if !f.Created && !f.Deleted && f.oldMode != f.newMode {
		d.Notes = append(d.Notes, fmt.Sprintf("Its mode went from %o to %o.", f.oldMode.Perm(), f.newMode.Perm()))
	}
	sides, lines, err := f.load(ctx)
	if err != nil {
		d.Notes = append(d.Notes, "It cannot be shown: "+err.Error()+".")
		return d
	}
	if sides.Edited {
		d.Notes = append(d.Notes, "This includes later edits that are not the agent's.")
	}
	if len(lines.Hunks) == 0 {
		d.Notes = append(d.Notes, "No line differs.")
	}
	d.Old = f.masked(lines.Old)
	d.New = f.masked(lines.New)
	d.Hunks = lines.Hunks
	d.Place = func(line int) int { return f.place(sides.New, line) }
	d.TakeBack = func(ctx context.Context, hunk int) error {
		// With the last hunk goes all that undo knows of the change, unless that holds more than is shown.
		if f.Created || f.Deleted || f.isLink || len(lines.Hunks) == 1 && len(d.Notes) == 0 && f.caution == "" {
			return f.takeBack(ctx, false)
		}
		return f.leaveOnly(ctx, sides, lines.Without(lines.Hunks[hunk]))
	}
	return d
}

// masked gives the lines with their secrets hidden, each still in its place.
func (f *file) masked(lines []textfile.Line) []string {
	plain := make([]string, len(lines))
	var whole strings.Builder
	for i, line := range lines {
		plain[i] = line.Text
		whole.WriteString(line.Text)
	}
	masked := f.Gate.Mask(whole.String())
	if masked == whole.String() {
		return plain
	}
	// A secret of several lines becomes a mask of one, so lines are matched up again.
	maskedLines := slices.Collect(strings.Lines(masked))
	for _, h := range linediff.Between(plain, maskedLines) {
		for at := h.OldFrom; at < h.OldTo; at++ {
			plain[at] = "\n"
			if from := h.NewFrom + at - h.OldFrom; from < h.NewTo {
				plain[at] = maskedLines[from]
			}
		}
	}
	return plain
}

// place follows a line of an earlier version into the file as it is now.
func (f *file) place(version []byte, line int) int {
	now, _ := onDisk(f.Path)
	since, err := f.compare(version, now)
	if err != nil {
		return line
	}
	moved := line
	for _, h := range since.Hunks {
		if h.OldTo < line {
			moved = line + h.NewTo - h.OldTo
		}
	}
	return moved
}

var errOverlap = errors.New("those lines have changed again since")

// leaveOnly makes the file what it would be had its change led to left. Later changes to other lines stay.
func (f *file) leaveOnly(ctx context.Context, sides checkpoint.Sides, left []byte) error {
	now, err := onDisk(f.Path)
	if err != nil {
		return err
	}
	content := left
	if !bytes.Equal(now, sides.New) {
		merged, fits := replica.Lines(string(sides.New), string(now), string(left))
		if !fits || len(now) == 0 {
			return errOverlap
		}
		content = []byte(merged)
	}
	sides.New = left
	plan, err := f.reduce(ctx, checkpoint.Edit{Path: f.Path, Was: now, Content: content}, sides)
	if err != nil {
		return err
	}
	return apply(plan, false)
}

func (f *file) takeBack(ctx context.Context, force bool) error {
	if f.caution != "" && !force {
		return f.caution
	}
	plan, err := f.restore(ctx)
	if err != nil {
		return err
	}
	clash := slices.IndexFunc(plan.Files, func(planned checkpoint.File) bool { return planned.Clash != "" })
	if force || clash < 0 {
		return apply(plan, force)
	}
	if f.takeBackAroundLaterChanges(ctx) {
		return nil
	}
	return protocol.Clash(plan.Files[clash].Clash)
}

// takeBackAroundLaterChanges reports whether the file has changed since in other lines alone, which it has then kept.
func (f *file) takeBackAroundLaterChanges(ctx context.Context) bool {
	sides, _, err := f.load(ctx)
	if err != nil || sides.Edited || f.Created || f.Deleted || f.isLink || f.oldMode != f.newMode {
		return false
	}
	now, _ := onDisk(f.Path)
	return !bytes.Equal(now, sides.New) && f.leaveOnly(ctx, sides, sides.Old) == nil
}
