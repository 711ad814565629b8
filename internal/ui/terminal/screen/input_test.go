package screen

import (
	"errors"
	"io"
	"os"
	"testing"
)

func TestReadsEndBetweenCharacters(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = r.Close(), w.Close() }()
	in, buffer := Input{File: r}, make([]byte, 64)
	for _, step := range [][2]string{
		{"\x1b", "\x1b"}, {"a\x1b[20", "a"}, {"0~b\xe8", "\x1b[200~b"}, {"\xa1", ""}, {"\x8c\x1b", "行"}, {"[201~\x1b", "\x1b[201~\x1b"}, {"\xff", "\xff"},
	} {
		_, _ = w.WriteString(step[0])
		if n, err := in.Read(buffer); err != nil || string(buffer[:n]) != step[1] {
			t.Fatalf("after %q came %q, %v; want %q", step[0], buffer[:n], err, step[1])
		}
	}
}

// Bubble Tea takes io.EOF for no more keys, and would wait for ever.
func TestATerminalThatHasGoneIsAnError(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = r.Close() }()
	_ = w.Close()
	in := Input{File: r}
	if _, err := in.Read(make([]byte, 64)); err == nil || errors.Is(err, io.EOF) {
		t.Fatalf("got %v", err)
	}
}
