// Command winebridge stands in for Git for Windows in the tests, because that cannot run under wine.
// Built for Windows and named git.exe or bash.exe, it has its Linux build run the Linux program of that name.
// Wine gives a Linux child no pipes and no exit code, so the two talk over loopback.
package main

import (
	"encoding/gob"
	"fmt"
	"os"
	"sync"
)

// request is what the Windows half was started with.
type request struct {
	Program, Dir string
	Args, Env    []string
	// OneStream says that its output and its errors go to one pipe, in which their order shows.
	OneStream bool
}

// envVariable carries the Windows environment through Linux, as JSON.
const envVariable = "WINEBRIDGE_ENV"

// frame is a piece of a stream. One with no data ends the input, or gives the exit code.
type frame struct {
	Stream int
	Data   []byte
	Code   int
}

const (
	stdin = iota
	stdout
	stderr
	exit
)

// sender may be used from several goroutines.
type sender struct {
	mu      sync.Mutex
	encoder *gob.Encoder
}

func (s *sender) send(message any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.encoder.Encode(message)
}

// stream writes frames.
type stream struct {
	*sender
	number int
}

func (s stream) Write(p []byte) (int, error) { return len(p), s.send(frame{Stream: s.number, Data: p}) }

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "winebridge:", err)
		os.Exit(125)
	}
}
