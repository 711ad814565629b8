package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"lathe/bench/internal/scratch"
	"lathe/internal/llm"
	"lathe/internal/llm/llmtest"
)

// session is one run of lathe, whose model makes one edit for each message.
type session struct {
	root   string
	home   scratch.Home
	model  *llmtest.Server
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Scanner

	mu sync.Mutex
	// command is the edit to make next, and requests are those since it was asked for.
	command  string
	requests []*llmtest.Request
}

// heard is what the model was told of one edit.
type heard struct {
	report string
	// late says that it came after the call's result, and wait is how long that result took.
	late bool
	wait time.Duration
}

func startSession(root string) *session {
	s := &session{root: root, home: scratch.New()}
	s.model = llmtest.New("", llmtest.Options{Unchecked: true, Respond: s.respond, Observe: func(*llmtest.Request) {}})
	s.cmd = s.home.Command(root, *lathe, "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--dangerously-skip-permissions")
	s.cmd.Env, s.cmd.Stderr = append(s.cmd.Env, "ANTHROPIC_BASE_URL="+s.model.URL), os.Stderr
	for name := range strings.SplitSeq(*passed, ",") {
		if value, isSet := os.LookupEnv(name); isSet {
			s.cmd.Env = append(s.cmd.Env, name+"="+value)
		}
	}
	s.stdin = scratch.Must(s.cmd.StdinPipe())
	s.stdout = bufio.NewScanner(scratch.Must(s.cmd.StdoutPipe()))
	s.stdout.Buffer(nil, 64<<20)
	scratch.Check(s.cmd.Start())
	return s
}

func (s *session) respond(r *llmtest.Request) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r)
	if len(s.requests) > 1 {
		return "text Done."
	}
	return "call Bash " + string(llm.JSON(map[string]string{"command": s.command}))
}

// edit has the model run a command, and finish.
func (s *session) edit(command string) (h heard) {
	s.mu.Lock()
	s.command, s.requests = command, nil
	s.mu.Unlock()
	fmt.Fprintln(s.stdin, `{"type":"user","message":{"role":"user","content":"go"}}`)
	for ended := false; !ended; {
		if !s.stdout.Scan() {
			log.Fatal("lathe has exited")
		}
		ended = gjson.GetBytes(s.stdout.Bytes(), "type").Str == "result"
	}
	requests := s.sent()
	h.wait = requests[1].At.Sub(requests[0].At)
	for i, request := range requests[1:] {
		if _, report, found := strings.Cut(request.Last(), "Your edits introduced "); found {
			h.report, h.late = report, i > 0
		}
	}
	return h
}

func (s *session) sent() []*llmtest.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

func (s *session) scratchFile() string { return filepath.Join(string(s.home), "seeded") }

func (s *session) git(args ...string) string {
	return strings.TrimSpace(string(s.home.Run(s.root, append([]string{"git"}, args...)...).Stdout))
}

// shell runs one of the benchmark's own commands, with the user's environment.
func (s *session) shell(line string) error {
	cmd := s.home.Command(s.root, "sh", "-c", line)
	cmd.Env = nil
	return cmd.Run()
}

func (s *session) close() {
	scratch.Check(s.stdin.Close())
	for s.stdout.Scan() {
	}
	scratch.Check(s.cmd.Wait())
	scratch.Check(s.model.Close())
	s.home.Remove()
}
