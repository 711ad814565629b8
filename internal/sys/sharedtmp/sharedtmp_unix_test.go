//go:build unix

package sharedtmp

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"lathe/internal/sys/filepath"
)

// contents reads a folder as a user would, through links, and leaves out lathe's own.
func contents(dir string) map[string]string {
	found := map[string]string{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if text, err := os.ReadFile(path); err == nil {
			found[entry.Name()] = string(text)
		} else if text, _ := os.ReadFile(path + "/file"); !strings.HasPrefix(entry.Name(), "lathe-") {
			found[entry.Name()+"/"] = string(text)
		}
	}
	return found
}

// The oracle is one plain folder, to which the same things are done.
func TestBothSidesSeeOneFolder(t *testing.T) {
	changes := []func(path, text string){
		func(path, text string) { _ = os.WriteFile(path, []byte(text), 0o600) },
		func(path, text string) { _ = os.WriteFile(path+"/file", []byte(text), 0o600) },
		func(path, _ string) { _ = os.Mkdir(path, 0o700) },
		func(path, text string) { // as an editor saves
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				_ = os.WriteFile(path+"~", []byte(text), 0o600)
				_ = os.Rename(path+"~", path)
			}
		},
		func(path, _ string) { _ = os.RemoveAll(path) },
	}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		host, _ := filepath.EvalSymlinks(t.TempDir())
		oracle, f := t.TempDir(), New(host)
		if err := os.WriteFile(host+"/theirs", []byte("theirs"), 0o600); err != nil {
			t.Fatal(err)
		}
		stopServer := func() {}
		for step := range 30 {
			name, text := fmt.Sprint("n", random.IntN(3)), fmt.Sprint(step)
			kind := random.IntN(len(changes))
			switch random.IntN(5) {
			case 0:
				stopServer()
				stopServer = func() {}
				if random.IntN(2) == 0 {
					_, _, stopServer, _ = f.Enter(nil)
				}
				continue
			case 1, 2:
				inside, _, leave, err := f.Enter(nil)
				if err != nil || !maps.Equal(contents(inside), contents(oracle)) {
					t.Fatalf("seed %d, step %d: the sandbox sees %v, want %v (%v)", seed, step, contents(inside), contents(oracle), err)
				}
				changes[kind](filepath.Join(inside, name), text)
				_ = os.RemoveAll(filepath.Join(inside, "theirs"))
				leave()
			default:
				if isLink(stat(filepath.Join(host, name))) && kind == len(changes)-1 {
					continue // that removes only the link, so the folder comes back
				}
				done := f.Expect([]string{filepath.Join(host, name)})
				changes[kind](filepath.Join(host, name), text)
				done()
			}
			changes[kind](filepath.Join(oracle, name), text)
		}
		f.Close()
		want := contents(oracle)
		want["theirs"] = "theirs"
		if entries, _ := os.ReadDir(host); !maps.Equal(contents(host), want) || len(entries) != len(want) {
			t.Fatalf("seed %d: the host is left with %v in %d entries, want %v", seed, contents(host), len(entries), want)
		}
	}
}

func TestANameThatTheHostHasIsKeptApart(t *testing.T) {
	host, _ := filepath.EvalSymlinks(t.TempDir())
	f := New(host)
	write := func(dir, text string) {
		_, _ = os.Mkdir(dir+"/out", 0o700), os.Mkdir(dir+"/empty", 0o700)
		_, _ = os.WriteFile(dir+"/log", []byte(text), 0o600), os.WriteFile(dir+"/out/file", []byte(text), 0o600)
	}
	write(host, "old")
	inside, _, leave, _ := f.Enter(nil)
	write(inside, "new")
	leave()
	if apart := f.Sync(); len(apart) != 2 || f.Owns(host+"/log") {
		t.Errorf("apart: %v", apart)
	}
	f.Close()
	if !maps.Equal(contents(inside), map[string]string{"log": "new", "out/": "new"}) || contents(host)["log"] != "old" || contents(host)["out/"] != "old" {
		t.Errorf("inside: %v, host: %v", contents(inside), contents(host))
	}
}

func TestAServersLogAppearsWhileItRuns(t *testing.T) {
	host, _ := filepath.EvalSymlinks(t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		inside, _, leave, _ := New(host).Enter(nil)
		defer leave()
		_ = os.WriteFile(inside+"/log", []byte("up"), 0o600)
		time.Sleep(time.Minute)
		if contents(host)["log"] != "up" {
			t.Errorf("the host has %v", contents(host))
		}
	})
}
