package conversation

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"lathe/internal/llm"
	"lathe/internal/llm/anthropic"
	"lathe/internal/llm/llmtest"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/systest"
)

func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

func body(s *State) []byte {
	wire := anthropic.API{}.Encode(&llm.Request{
		Params: llm.Params{Purpose: llm.ForTurn, Model: "m", MaxTokens: 1, Origin: "here"},
		System: s.Prompt.System, Messages: s.Messages,
	})
	return bytes.Join(wire.Body, nil)
}

// fill appends the records of some turns, with every kind of awkward text.
func fill(t *rapid.T, log *Log) {
	text := rapid.OneOf(rapid.SampledFrom([]string{"", " \n", "cut \xf0\x9f", "\xed\xa0\x80", "a\x00b", "\n{\"restate\":"}), rapid.String())
	log.Append(Record{Prompt: &Prompt{System: "system"}})
	for turn := range rapid.IntRange(1, 4).Draw(t, "turns") {
		log.Append(Record{User: &Input{ID: fmt.Sprint(turn), Text: "do " + text.Draw(t, "prompt")}})
		for step := range rapid.IntRange(0, 3).Draw(t, "steps") {
			var blocks []llm.Block
			if state := log.State(); rapid.Bool().Draw(t, "thinks") {
				signature, _ := llmtest.Validate(body(&state))
				blocks = append(blocks, llm.Block{Kind: llm.KindReasoning, Text: text.Draw(t, "thought"), Signature: signature})
			}
			blocks = append(blocks, llm.Text(text.Draw(t, "text")))
			var ids []string
			for call := range rapid.IntRange(0, 3).Draw(t, "calls") {
				ids = append(ids, fmt.Sprintf("c%d_%d_%d", turn, step, call))
				blocks = append(blocks, llm.Block{Kind: llm.KindCall, ID: ids[call], Name: "Read", Input: []byte(`{"b":1,"a":"<é>"}`)})
			}
			log.Append(Record{Assistant: &Answer{Message: llm.Message{Blocks: blocks, Origin: "here"}}})
			for _, id := range rapid.Permutation(ids).Draw(t, "order") {
				log.Append(Record{Started: id})
				log.Append(Record{Result: &Result{ID: id, Content: []llm.Block{llm.Text(text.Draw(t, "result"))}, IsError: rapid.Bool().Draw(t, "fails")}})
			}
			log.Append(Record{Note: &Note{Text: "note " + text.Draw(t, "note")}})
		}
		log.Append(Record{Ended: protocol.Done})
		if rapid.Bool().Draw(t, "restates") {
			log.Append(Record{Restate: &Restate{Reason: Trimmed, State: log.State()}})
		}
	}
}

func TestAnyPrefixResumesToAValidRequest(t *testing.T) {
	dir, n := t.TempDir(), 0
	rapid.Check(t, func(t *rapid.T) {
		n++
		path := filepath.Join(dir, fmt.Sprint(n, extension))
		log := New(path, "id", "/project")
		fill(t, log)
		live := log.State()
		must(t, log.Close())
		whole, err := os.ReadFile(path)
		must(t, err)

		for _, size := range append(rapid.SliceOfN(rapid.IntRange(0, len(whole)), 8, 8).Draw(t, "cuts"), len(whole)) {
			must(t, os.WriteFile(path, whole[:size], 0o600))
			log, _, err := Open(path)
			must(t, err)
			if resumed := log.State(); size == len(whole) && !bytes.Equal(body(&resumed), body(&live)) {
				t.Fatalf("resuming changed the request:\n%s\n%s", body(&live), body(&resumed))
			}
			log.Append(Record{User: &Input{Text: "the next prompt"}})
			must(t, log.Close())

			log, _, err = Open(path)
			must(t, err)
			state := log.State()
			must(t, log.Close())
			if _, err := llmtest.Validate(body(&state)); err != nil || !bytes.Contains(body(&state), []byte("the next prompt")) {
				t.Fatalf("cut at %d: %v\n%s", size, err, body(&state))
			}
		}
	})
}

// Losing a line voids later signatures, which a repair mends. All else must hold.
func TestAnyDamagedLineLeavesCallsPaired(t *testing.T) {
	dir, n := t.TempDir(), 0
	rapid.Check(t, func(t *rapid.T) {
		n++
		path := filepath.Join(dir, fmt.Sprint(n, extension))
		log := New(path, "id", "/project")
		fill(t, log)
		log.Append(Record{User: &Input{Text: "last"}})
		must(t, log.Close())
		whole, err := os.ReadFile(path)
		must(t, err)
		lines := bytes.Split(whole, []byte("\n"))
		i := rapid.IntRange(0, len(lines)-3).Draw(t, "line")
		lines[i] = lines[i][:len(lines[i])/2]
		must(t, os.WriteFile(path, bytes.Join(lines, []byte("\n")), 0o600))

		log, _, err = Open(path)
		must(t, err)
		state := log.State()
		must(t, log.Close())
		for _, m := range state.Messages {
			m.Origin = "elsewhere"
		}
		if _, err := llmtest.Validate(body(&state)); err != nil {
			t.Fatalf("%v\n%s", err, body(&state))
		}
	})
}

// smallDisk takes only so many more bytes.
type smallDisk struct {
	io.WriteCloser
	room int
}

func (d *smallDisk) Write(p []byte) (int, error) {
	n, err := d.WriteCloser.Write(p[:min(len(p), d.room)])
	d.room -= n
	if n < len(p) {
		err = syscall.ENOSPC
	}
	return n, err
}

func TestAFullDiskDelaysRecordsAndLosesNone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "id"+extension)
	log := New(path, "id", "/project")
	log.Append(Record{User: &Input{Text: "one"}})
	disk := &smallDisk{log.file, 10}
	log.file = disk
	log.Append(Record{User: &Input{Text: "two"}})
	log.Append(Record{User: &Input{Text: "three"}})
	if err := log.Err(); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("the error is %v", err)
	}
	disk.room = 1 << 20
	must(t, log.Close())

	log, damaged, err := Open(path)
	must(t, err)
	defer func() { must(t, log.Close()) }()
	if got := llm.TextOf(log.State().Messages[0].Blocks); damaged != 0 || got != "one\n\ntwo\n\nthree" {
		t.Errorf("%d damaged lines, and the text %q", damaged, got)
	}
	if info, _ := os.Stat(path); !systest.HasMode(info, 0o600) {
		t.Errorf("the mode is %v", info.Mode())
	}
}

func TestResumingReadsOnlyFromTheLastRestatement(t *testing.T) {
	path := filepath.Join(t.TempDir(), "id"+extension)
	log := New(path, "id", "/project")
	log.Append(Record{User: &Input{Text: "old"}})
	// A hole of a gigabyte would count as damage, and take long, if it were read.
	must(t, os.Truncate(path, 1<<30))
	log.unwritten = []byte{'\n'}
	log.Append(Record{Restate: &Restate{Reason: Compacted, State: State{Said: []Said{{Text: "kept"}}}}})
	log.Append(Record{User: &Input{Text: strings.Repeat("new ", 600_000)}})
	must(t, log.Close())

	log, damaged, err := Open(path)
	must(t, err)
	defer func() { must(t, log.Close()) }()
	if said := log.State().Said; damaged != 0 || len(said) != 2 || said[0].Text != "kept" {
		t.Errorf("%d damaged lines, %d messages", damaged, len(said))
	}
}

func must(t interface{ Fatal(...any) }, err error) {
	if err != nil {
		t.Fatal(err)
	}
}
