package confine

import (
	"slices"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

// mostMounts bounds the paths of one kind that are guarded one by one, since each costs a mount.
const mostMounts = 256

// gather replaces crowds of paths by the folders that hold them, until few are left. It
// never takes one of the roots, and also gives the folders that it took.
func gather(all, roots []string) (few, folders []string) {
	few = all
	for len(few) > mostMounts {
		folder := mostCrowded(few, roots)
		if folder == "" {
			break
		}
		within := func(path string) bool { return paths.Within(path, folder) }
		few = append(slices.DeleteFunc(slices.Clone(few), within), folder)
		folders = append(slices.DeleteFunc(folders, within), folder)
	}
	return few, folders
}

// mostCrowded gives the smallest folder that holds at least half as many of the paths as any.
func mostCrowded(all, roots []string) (best string) {
	counts, most := map[string]int{}, 0
	for _, path := range all {
		for dir := filepath.Dir(path); dir != filepath.Dir(dir) && !slices.Contains(roots, dir); dir = filepath.Dir(dir) {
			counts[dir]++
		}
	}
	for dir, count := range counts {
		if slices.ContainsFunc(roots, func(root string) bool { return paths.Within(root, dir) }) {
			delete(counts, dir)
		} else {
			most = max(most, count)
		}
	}
	for dir, count := range counts {
		if count >= max(2, most/2) && (len(dir) > len(best) || len(dir) == len(best) && dir < best) {
			best = dir
		}
	}
	return best
}
