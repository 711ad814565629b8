package watch

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"testing"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/systest"
	"lathe/internal/sys/walk"
)

// files leaves out the Info of folders, whose times change with their entries.
func files(entries map[string]walk.Entry) map[string]walk.Entry {
	entries = maps.Clone(entries)
	for name, e := range entries {
		if e.Kind == walk.Dir {
			e.Info = walk.Info{}
			entries[name] = e
		}
	}
	return entries
}

func TestAListingIsAlwaysWhatAWalkGives(t *testing.T) {
	systest.SetHome(t, t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	random, root, outside := rand.New(rand.NewPCG(18, 1)), t.TempDir(), filepath.Join(t.TempDir(), "other")
	place := func(names ...string) string { return filepath.Join(root, names[random.IntN(len(names))]) }
	folder := func() string { return place("a", "b", "a/c", "b/c") }
	file := func() string { return filepath.Join(place(".", ".", "a", "b", "a/c"), fmt.Sprint("f", random.IntN(4))) }
	text := func() []byte { return make([]byte, random.IntN(1000)) }
	if err := os.WriteFile(outside, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	// Any of these may fail, as when its folder is missing.
	common := []func() error{
		func() error { return os.WriteFile(file(), text(), 0o600) },
		func() error { return os.WriteFile(file(), text(), 0o600) },
		func() error { return os.Remove(file()) },
		func() error { return os.Rename(file(), file()) },
		func() error { return os.Chmod(file(), 0o700) },
		func() error { return os.WriteFile(outside, text(), 0o600) },
	}
	rare := []func() error{
		func() error { return os.MkdirAll(folder(), 0o700) },
		func() error { return os.MkdirAll(folder(), 0o700) },
		func() error { return os.RemoveAll(folder()) },
		func() error { return os.Rename(folder(), folder()) },
		func() error { return os.Link(outside, file()) },
		func() error { return os.Symlink("nowhere", file()) },
		func() error {
			return os.WriteFile(place(".gitignore", "a/.gitignore", ".ignore"), []byte([]string{"", "f1\n", "c/\n", "b\n"}[random.IntN(4)]), 0o600)
		},
	}
	watcher := New(root)
	defer watcher.Close()
	rounds := systest.Rounds(1500)
	listings := []*Listing{NewListing(watcher, walk.Options{}), NewListing(watcher, walk.Options{})}
	for round := range rounds {
		for range random.IntN(3) {
			changes := common
			if random.IntN(8) == 0 {
				changes = rare
			}
			_ = changes[random.IntN(len(changes))]()
		}
		l := listings[random.IntN(len(listings))]
		before := files(l.Entries)
		changed, err := l.Update(t.Context())
		all, walkErr := walk.List(t.Context(), root, l.options)
		if err != nil || walkErr != nil {
			t.Fatal(err, walkErr)
		}
		want := map[string]walk.Entry{}
		for _, e := range all {
			want[e.Path] = e
		}
		same := func(a, b walk.Entry) bool { return a == b || a.Ignored && b.Ignored }
		if !maps.Equal(files(l.Entries), files(want)) || !changed && !maps.EqualFunc(before, files(want), same) {
			t.Fatalf("round %d, changed %v: got\n%v\nwant\n%v", round, changed, l.Entries, want)
		}
	}
	if !watcher.Working() {
		t.Skip("this system cannot watch the temporary folder, so every update walked")
	}
	if walks := listings[0].Walks + listings[1].Walks; walks > rounds/2 {
		t.Errorf("%d of %d updates walked", walks, rounds)
	}
}
