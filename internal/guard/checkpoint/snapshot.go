package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"sort"
	"strings"
	"time"

	"lathe/internal/guard/survey"
	"lathe/internal/sys/walk"
)

// gap is why a checkpoint does not cover a path.
type gap uint8

const (
	covered gap = iota
	rebuilt
	huge
	overflow
	unreadable
	unlisted
	repository
)

func (g gap) String() string {
	return [...]string{
		rebuilt: "a build makes it again", huge: "too large", overflow: "past the size limit of a checkpoint",
		unreadable: "not a readable file", unlisted: "it holds too many files", repository: "git's own data",
	}[g]
}

// entry is one path in a snapshot.
type entry struct {
	walk.Entry
	gap gap
	// racy says that it was read so soon after a change that another might not show in Info.
	racy bool
	// The content is in the pack at this place, or else in data.
	place
	data []byte
}

// snapshot is an area, or some paths in it, at one moment. It never changes.
type snapshot struct {
	entries []entry // sorted by path
	pack    *pack   // nil unless it is of the whole area
	// shed are the files and folders that the budget had no room for.
	shed []string
}

func (sn *snapshot) search(path string) (int, bool) {
	return sort.Find(len(sn.entries), func(i int) int { return strings.Compare(path, sn.entries[i].Path) })
}

func (sn *snapshot) find(path string) *entry {
	if i, ok := sn.search(path); ok {
		return &sn.entries[i]
	}
	return nil
}

// below gives all that is in a folder.
func (sn *snapshot) below(dir string) []entry {
	from, _ := sn.search(dir + "/")
	to, _ := sn.search(dir + "0") // '0' follows '/'
	return sn.entries[from:to]
}

func (sn *snapshot) content(e *entry) ([]byte, error) {
	if sn.pack == nil || e.Kind == walk.Dir {
		return e.data, nil
	}
	return sn.pack.read(e.place)
}

// fill gives each entry its content, listed at the given time. What has not
// changed since the old snapshot, which shares the pack, is not read again.
func (a *area) fill(ctx context.Context, sn, old *snapshot, listed time.Time) error {
	previous := old.entries
	for i := range sn.entries {
		e := &sn.entries[i]
		if e.gap != covered || e.Kind == walk.Dir {
			continue
		}
		for len(previous) > 0 && previous[0].Path < e.Path {
			previous = previous[1:]
		}
		var was *entry
		if len(previous) > 0 && previous[0].Path == e.Path && previous[0].gap == covered && previous[0].Kind == e.Kind {
			was = &previous[0]
		}
		if was != nil && !was.racy && was.Info == e.Info {
			e.place = was.place
			continue
		}
		e.racy = !survey.Settled(e.Info, listed)
		if err := cmp.Or(ctx.Err(), a.copy(sn, e, was)); err != nil {
			return err
		}
	}
	return nil
}

// copy puts one entry's content in the snapshot. Was is the entry as the pack last had it, or nil.
func (a *area) copy(sn *snapshot, e, was *entry) (err error) {
	if sn.pack != nil && e.Kind == walk.File && e.Size >= large {
		if e.place, err = sn.pack.clone(a.absolute(e.Path), e.Size); errors.Is(err, errUnreadable) {
			e.gap = unreadable
			return nil
		}
		return err
	}
	data, unread := a.content(e.Entry)
	switch {
	case unread != nil:
		e.gap = unreadable
	case sn.pack == nil:
		e.data = data
	case was != nil && was.size == int64(len(data)) && sn.holds(was, data):
		e.place = was.place
	default:
		e.place, err = sn.pack.add(data)
	}
	return err
}

func (sn *snapshot) holds(e *entry, data []byte) bool {
	kept, err := sn.content(e)
	return err == nil && bytes.Equal(kept, data)
}
