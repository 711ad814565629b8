package code

import (
	"math/rand/v2"
	"strings"
	"testing"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/systest"
)

func TestSegmentsThatAnotherProgramHoldsDoNotSpoilAnswers(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	f := setUp(t, modules(random, 8))
	f.everything()
	held := f.segments()
	if len(held) == 0 {
		t.Fatal("no segment was written")
	}
	for _, segment := range held {
		systest.Hold(t, segment, systest.OthersMayWrite)
	}
	for name, text := range modules(random, 8) {
		f.write(name, text)
	}
	second, fresh := f.another(), fixture{t, Open(Options{Root: f.Root, Cache: t.TempDir()})}
	defer second.Close()
	defer fresh.Close()
	for _, asked := range []fixture{f, second} {
		if got, want := asked.everything(), fresh.everything(); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestALongPathIsIndexedAndMayBeGivenWithBackslashes(t *testing.T) {
	name := strings.Repeat("a_folder_with_a_long_name/", 20) + "a.py"
	f := setUp(t, map[string]string{name: "def needle():\n    pass\n"})
	for _, path := range []string{name, filepath.Join(f.Root, name)} {
		if text := f.ask(Request{Op: Symbols, Path: filepath.FromSlash(path)}).Text; !strings.Contains(text, "needle") {
			t.Errorf("got %q", text)
		}
	}
}
