// Package pdftext gets the text of a PDF. A bad file can make the parser spin,
// fill memory or overflow its stack, none of which a Go program recovers from,
// so it runs in a process of its own: this program again, under another name.
package pdftext

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"time"
)

// Document is what was learned of a PDF.
type Document struct {
	Pages     int
	Encrypted bool
	// Text holds the pages that were asked for.
	Text []string
}

// The parser's name and limits. It keeps to them by itself, so it cannot long outlive lathe.
const (
	name       = "lathe-pdftext"
	patience   = 20 * time.Second
	mostMemory = 1 << 30
	mostStack  = 16 << 20
)

// Read parses raw, and gets the text of those of pages first to last that it has.
func Read(ctx context.Context, raw []byte, first, last int) (doc Document, err error) {
	self, err := os.Executable()
	if err != nil {
		return doc, err
	}
	cmd := exec.CommandContext(ctx, self, strconv.Itoa(first), strconv.Itoa(last))
	cmd.Args[0] = name
	cmd.Env = []string{"GOTRACEBACK=none"}
	cmd.Stdin = bytes.NewReader(raw)
	out, err := cmd.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed && len(exit.Stderr) > 0 {
		cause, _, _ := strings.Cut(string(exit.Stderr), "\n")
		return doc, fmt.Errorf("%.200s", cause)
	} else if err != nil {
		return doc, err
	}
	err = json.Unmarshal(out, &doc)
	return doc, err
}

func init() {
	if len(os.Args) == 3 && os.Args[0] == name {
		serve()
	}
}

// serve is the whole of the parser's process.
func serve() {
	fail := func(cause any) {
		fmt.Fprintln(os.Stderr, cause)
		os.Exit(1)
	}
	debug.SetMaxStack(mostStack)
	time.AfterFunc(patience, func() { fail("it took too long") })
	go func() {
		var memory runtime.MemStats
		for range time.Tick(50 * time.Millisecond) {
			runtime.ReadMemStats(&memory)
			if memory.HeapAlloc > mostMemory {
				fail("it took too much memory")
			}
		}
	}()
	answer := os.Stdout
	os.Stdout = nil // the parser prints remarks there
	first, _ := strconv.Atoi(os.Args[1])
	last, _ := strconv.Atoi(os.Args[2])
	raw, _ := io.ReadAll(os.Stdin) // a short read is a torn file
	doc, err := parse(raw, first, last)
	if err == nil {
		err = json.NewEncoder(answer).Encode(doc)
	}
	if err != nil {
		fail(err)
	}
	os.Exit(0)
}
