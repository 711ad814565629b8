package config

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"lathe/internal/sys/filepath"
)

// Folders are made, moved, copied, deleted and opened at random. Whatever the order, a folder is
// trusted only if it was itself, and no two that are both open share a key.
func TestTrustBelongsToAFolderWhereverItIs(t *testing.T) {
	for seed := range uint64(40) {
		base, err := filepath.EvalSymlinks(t.TempDir())
		check(t, err)
		if _, born, _ := birth(base); born == 0 {
			t.Skip("this file system does not say when a folder was made")
		}
		dice := rand.New(rand.NewPCG(seed, 0))
		var places []string
		for i := range 4 {
			places = append(places, fmt.Sprintf("%s/parent%d/project%d", base, i/2, i%2))
			check(t, os.MkdirAll(filepath.Dir(places[i]), 0o700))
		}
		open := func(root string) *Config {
			d := Dirs{Home: base + "/home", Root: root, State: base + "/state"}
			d.identify()
			return mustLoad(t, d, Options{})
		}
		type folder struct{ trusted, contested bool }
		at, everUsed := map[string]*folder{}, map[string][]*folder{}
		for step := range 40 {
			from, to := places[dice.IntN(4)], places[dice.IntN(4)]
			switch here := at[from]; {
			case here == nil:
				check(t, os.MkdirAll(from+"/.claude", 0o700))
				check(t, os.WriteFile(from+"/.claude/settings.json", []byte(`{"env": {"A": "1"}}`), 0o600))
				at[from] = &folder{}
			case at[to] == nil && dice.IntN(2) == 0:
				check(t, os.Rename(from, to))
				at[to], at[from] = here, nil
			case dice.IntN(6) == 0:
				check(t, os.Rename(from, fmt.Sprint(base, "/gone", step))) // kept, so that its inode is not used again within the clock's tick
				at[from] = nil
			default:
				cfg := open(from)
				// One that took over another's history gives it back, and is then asked again.
				for _, earlier := range everUsed[cfg.Dirs.ProjectKey()] {
					here.contested = here.contested || earlier != here
				}
				if len(everUsed[cfg.Dirs.ProjectKey()]) == 0 || here.contested {
					everUsed[cfg.Dirs.ProjectKey()] = append(everUsed[cfg.Dirs.ProjectKey()], here)
				}
				if cfg.Trusted && !here.trusted || !cfg.Trusted && here.trusted && !here.contested {
					t.Fatalf("seed %d, step %d: %s has trust %t", seed, step, from, cfg.Trusted)
				}
				if dice.IntN(2) == 0 {
					check(t, cfg.Trust())
					here.trusted = true
				}
			}
		}
		keys := map[string]string{}
		for round := range 3 { // an earlier holder may first have to take its key back
			clear(keys)
			for _, root := range places {
				if at[root] == nil {
					continue
				}
				key := open(root).Dirs.ProjectKey()
				if keys[key] != "" && round == 2 {
					t.Fatalf("seed %d: %s and %s share a key", seed, root, keys[key])
				}
				keys[key] = root
			}
		}
	}
}
