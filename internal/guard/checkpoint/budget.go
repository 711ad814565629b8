package checkpoint

import (
	"slices"

	"lathe/internal/sys/derived"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/walk"
)

// budget marks what the snapshot has no room for. Source comes before ignored
// data, and within each the heaviest folder goes first. What a call names always stays.
func (a *area) budget(sn *snapshot, named []string) {
	limits := a.store.Limits
	for i := range sn.entries {
		e := &sn.entries[i]
		if e.gap != covered || e.Kind == walk.Dir || e.Size <= limits.File {
			continue
		}
		e.gap = huge
		if e.Ignored && derived.Program(a.absolute(e.Path)) {
			e.gap = rebuilt
		}
	}
	source := a.shed(sn, false, limits.Mirror, named)
	a.shed(sn, true, min(limits.Ignored, limits.Mirror-source), named)
}

// shed uncovers source, or else ignored files, until they fit. It gives the bytes that remain.
func (a *area) shed(sn *snapshot, ignored bool, room int64, named []string) (total int64) {
	counts := func(e *entry) bool { return e.gap == covered && e.Kind != walk.Dir && e.Ignored == ignored }
	for i := range sn.entries {
		if e := &sn.entries[i]; counts(e) {
			total += e.Size
		}
	}
	if total <= room {
		return total
	}
	scale := newScale(sn, counts)
	for scale.weights["."] > max(room, 0) {
		path := scale.heaviest(func(dir string) bool { return !ignored || sn.find(dir).Ignored })
		scale.remove(path)
		why := overflow
		if sn.find(path).Kind == walk.Dir && derived.Folder(a.absolute(path)) != derived.None {
			why = rebuilt
		} else {
			sn.shed = append(sn.shed, path)
		}
		uncover := func(e *entry) {
			if counts(e) && !slices.Contains(named, e.Path) {
				e.gap = why
			}
		}
		uncover(sn.find(path))
		for below := sn.below(path); len(below) > 0; below = below[1:] {
			uncover(&below[0])
		}
	}
	return scale.weights["."]
}

// scale holds the bytes in and below each path.
type scale struct {
	weights  map[string]int64
	children map[string][]string
}

func newScale(sn *snapshot, counts func(*entry) bool) scale {
	s := scale{map[string]int64{}, map[string][]string{}}
	for i := range sn.entries {
		e := &sn.entries[i]
		if !counts(e) || e.Size == 0 {
			continue
		}
		s.weights["."] += e.Size
		for path := e.Path; path != "."; path = filepath.Dir(path) {
			if s.weights[path] == 0 {
				s.children[filepath.Dir(path)] = append(s.children[filepath.Dir(path)], path)
			}
			s.weights[path] += e.Size
		}
	}
	return s
}

// heaviest follows the weight down for as long as most of it lies in one child.
// A folder of many like files is thus given up whole, if it may be.
func (s scale) heaviest(mayGoWhole func(dir string) bool) string {
	for path := "."; ; {
		var child string
		for _, candidate := range s.children[path] {
			if s.weights[candidate] > s.weights[child] {
				child = candidate
			}
		}
		if child == "" || path != "." && s.weights[child] < s.weights[path]/2 && mayGoWhole(path) {
			return path
		}
		path = child
	}
}

func (s scale) remove(path string) {
	weight := s.weights[path]
	s.weights["."] -= weight
	for ; path != "."; path = filepath.Dir(path) {
		s.weights[path] -= weight
	}
}

// exposed lists, as absolute paths, what could be neither restored nor rebuilt.
func (a *area) exposed(sn *snapshot) (paths []string) {
	for _, path := range sn.shed {
		paths = append(paths, a.absolute(path))
	}
	for i := range sn.entries {
		e := &sn.entries[i]
		if e.gap != covered && e.gap != rebuilt && e.gap != overflow && e.Kind != walk.Special {
			paths = append(paths, a.absolute(e.Path))
		}
	}
	return paths
}
