package conversation

import (
	"os"
	"strings"
	"testing"

	"lathe/internal/config"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/systest"
)

func TestALogThatAnotherProgramHasOpen(t *testing.T) {
	path := filepath.Join(t.TempDir(), strings.Repeat("a folder with a long name/", 12), "id"+extension)
	log := New(path, "id", "C:/project")
	log.Append(Record{User: &Input{Text: "one"}})
	release := systest.Hold(t, `\\?\`+filepath.FromSlash(path), systest.OthersMayWrite)
	log.Append(Record{User: &Input{Text: "two"}})
	if text, err := os.ReadFile(path); !strings.Contains(string(text), "two") {
		t.Errorf("the lock hinders a reader: %q, %v", text, err)
	}
	must(t, log.Close())

	log, damaged, err := Open(path)
	must(t, err)
	release()
	if said := log.State().Said; damaged != 0 || len(said) != 2 {
		t.Errorf("%d damaged lines, %d messages", damaged, len(said))
	}
	must(t, log.Close())
}

func TestALogThatNobodyMayChangeIsRefusedAndCanBeForked(t *testing.T) {
	store := StoreIn(config.Dirs{Root: "C:/project", State: filepath.Clean(t.TempDir())})
	log, err := store.Create("11111111-1111-4111-8111-111111111111")
	must(t, err)
	log.Append(Record{User: &Input{Text: "one"}})
	must(t, log.Close())
	release := systest.Hold(t, log.Path(), systest.OthersMayRead)

	if _, _, err := Open(log.Path()); err == nil {
		t.Error("it was opened, though nothing could be saved")
	}
	if err := store.Delete(log.Path()); err == nil {
		t.Error("it was said to be deleted")
	}
	fork, _, err := store.Fork(log.Path(), "22222222-2222-4222-8222-222222222222")
	must(t, err)
	if said := fork.State().Said; len(said) != 1 {
		t.Errorf("the fork has %d messages", len(said))
	}
	must(t, fork.Close())
	release()
	must(t, store.Delete(log.Path()))
}
