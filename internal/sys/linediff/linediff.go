// Package linediff compares two versions of a file by lines, and takes back part of the difference byte for byte.
package linediff

import (
	"errors"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"lathe/internal/sys/textfile"
)

// MostBytes is the size of the largest version that is compared.
const MostBytes = 2 << 20

// ErrTooLarge refuses a larger one.
var ErrTooLarge = errors.New("over 2 MB")

// Hunk is a run of lines that differ: Old[OldFrom:OldTo] became New[NewFrom:NewTo].
type Hunk struct{ OldFrom, OldTo, NewFrom, NewTo int }

// Diff is the difference between two versions.
type Diff struct {
	Old, New []textfile.Line
	Hunks    []Hunk
}

// Of compares two versions as they are stored. Its error says why they cannot be shown as text.
func Of(before, after []byte, encoding textfile.Encoding) (*Diff, error) {
	if max(len(before), len(after)) > MostBytes {
		return nil, ErrTooLarge
	}
	old, err := encoding.Decode(before)
	if err != nil {
		return nil, err
	}
	current, err := encoding.Decode(after)
	if err != nil {
		return nil, err
	}
	d := &Diff{Old: old.Lines(), New: current.Lines()}
	d.Hunks = Between(stored(d.Old), stored(d.New))
	return d, nil
}

func stored(lines []textfile.Line) []string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = line.Stored
	}
	return texts
}

// Counts gives the lines added and removed.
func (d *Diff) Counts() (added, removed int) {
	for _, h := range d.Hunks {
		added += h.NewTo - h.NewFrom
		removed += h.OldTo - h.OldFrom
	}
	return added, removed
}

// Without gives the new version as it would be stored had one hunk not been made.
func (d *Diff) Without(h Hunk) []byte {
	var out strings.Builder
	for _, part := range [][]textfile.Line{d.New[:h.NewFrom], d.Old[h.OldFrom:h.OldTo], d.New[h.NewTo:]} {
		for _, line := range part {
			out.WriteString(line.Stored)
		}
	}
	return []byte(out.String())
}

// Between finds the runs in which two sequences differ.
//
// The library stops searching after about a hundred differences, and reports the rest as one. So
// items that stand once in each sequence are matched first, and it sees only what lies between them.
func Between(before, after []string) (hunks []Hunk) {
	old, current := 0, 0
	for _, anchor := range append(anchors(before, after), pair{len(before), len(after)}) {
		if old < anchor.old || current < anchor.new {
			for _, d := range lcs.DiffLines(before[old:anchor.old], after[current:anchor.new]) {
				hunks = join(hunks, Hunk{old + d.Start, old + d.End, current + d.ReplStart, current + d.ReplEnd})
			}
		}
		old, current = anchor.old+1, anchor.new+1
	}
	return hunks
}

// join adds a hunk, as part of the last one if they touch.
func join(hunks []Hunk, next Hunk) []Hunk {
	if last := len(hunks) - 1; last >= 0 && hunks[last].OldTo == next.OldFrom {
		hunks[last].OldTo, hunks[last].NewTo = next.OldTo, next.NewTo
		return hunks
	}
	return append(hunks, next)
}
