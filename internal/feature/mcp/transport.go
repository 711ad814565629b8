package mcp

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/textfile"
)

// mostMessage bounds one message from a server.
const mostMessage = 64 << 20

// link is one way to a server, and the session on it.
type link struct {
	transport sdk.Transport
	session   *sdk.ClientSession
	// release frees what the transport stands on.
	release func()
	// process is set for a server that lathe started, and drained is closed at the end of its stdout.
	process *proc.Process
	drained chan struct{}
	// output is what it wrote besides messages.
	output tail
	// postStatus is the HTTP status of the last answer to a POST, unless that was a bare acknowledgement.
	postStatus atomic.Int32
}

func (l *link) close() {
	if l.release != nil {
		l.release()
	}
	if l.session != nil {
		_ = l.session.Close() // it is of no more use either way
	}
}

// cause puts how the server ended in place of an error that says only that it hung up.
func (l *link) cause(err error) error {
	hungUp := errors.Is(err, io.EOF) || proc.IsBrokenPipe(err) || errors.Is(err, sdk.ErrConnectionClosed)
	if l.process == nil || !hungUp {
		return err
	}
	patience := time.After(time.Second)
	for _, ended := range []<-chan struct{}{l.process.Exited(), l.drained} {
		select {
		case <-ended:
		case <-patience:
			return err
		}
	}
	return fmt.Errorf("it ended with %s", l.process.Wait())
}

// explain adds the server's last words to an error.
func (l *link) explain(err error) error {
	if last := l.output.String(); last != "" {
		return fmt.Errorf("%w; it last wrote: %s", err, last)
	}
	return err
}

func (s *server) open(ctx context.Context, way opening, signIn bool) (*link, error) {
	switch {
	case s.Transport != nil:
		return &link{transport: s.Transport}, nil
	case s.Type == "" || s.Type == "stdio":
		return s.spawn()
	default:
		return s.dial(ctx, way.sse, signIn)
	}
}

func (s *server) expand(text string) string {
	return expand(s.plugin.Expand(text), func(name string) (string, bool) {
		value, source := s.hub.Settings.Config().Lookup(name)
		switch {
		case name == "CLAUDE_PROJECT_DIR":
			return s.projectDir(), true
		case s.URL != "" && slices.Contains(s.hub.Keys(), strings.TrimSpace(value)):
			return "", true
		}
		return value, source != ""
	})
}

func (s *server) spawn() (*link, error) {
	l, root := &link{}, s.projectDir()
	asPath := func(text string) string { return s.hub.Settings.Config().Dirs.ExpandHome(s.expand(text)) }
	command := proc.Command{Dir: cmp.Or(asPath(s.Dir), root), Env: append(s.plugin.Environ(), "CLAUDE_PROJECT_DIR="+root), Stderr: &l.output}
	if !filepath.IsAbs(command.Dir) {
		command.Dir = filepath.Join(s.home(), command.Dir)
	}
	for _, word := range append([]string{s.Command}, s.Args...) {
		command.Argv = append(command.Argv, asPath(word))
	}
	for name, value := range s.Env {
		command.Env = append(command.Env, name+"="+asPath(string(value)))
	}
	process, stdin, stdout, err := s.hub.Supervisor.StartPiped(command)
	if err != nil {
		return nil, err
	}
	l.process = process
	l.drained = make(chan struct{})
	input := newQueuedWriter(stdin)
	l.transport = &sdk.IOTransport{Reader: l.messagesIn(stdout), Writer: input, MaxLineLength: mostMessage}
	l.release = func() {
		_, _ = input.Close(), stdout.Close()
		process.Stop()
	}
	return l, nil
}

// home is the folder that the entry belongs to.
func (s *server) home() string {
	if s.plugin != nil {
		return s.plugin.Root
	}
	return s.projectDir()
}

// projectDir is where the server starts: the folder whose files have the entry, or else the start folder.
func (s *server) projectDir() string {
	return cmp.Or(s.project, s.hub.Settings.Config().Dirs.Root)
}

// messagesIn sets aside the lines that are not messages, since many servers log to stdout.
func (l *link) messagesIn(stdout io.Reader) io.ReadCloser {
	out, in := io.Pipe()
	go func() {
		defer close(l.drained)
		lines := bufio.NewScanner(stdout)
		lines.Buffer(nil, mostMessage)
		for lines.Scan() {
			line := append(slices.Clip(lines.Bytes()), '\n')
			if !isMessage(line) {
				_, _ = l.output.Write(line) // it cannot fail
			} else if _, err := in.Write(line); err != nil {
				return
			}
		}
		in.CloseWithError(lines.Err())
	}()
	return out
}

// isMessage reports whether a line is a message or a batch of them. A line of a log may only quote one.
func isMessage(line []byte) bool {
	return json.Valid(line) && (gjson.GetBytes(line, "jsonrpc").Exists() || gjson.GetBytes(line, "0.jsonrpc").Exists())
}

const tailBytes = 600

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text string
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = textfile.Tail(t.text+string(p), tailBytes)
	return len(p), nil
}

func (t *tail) replace(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = textfile.Tail(text, tailBytes)
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.Join(strings.Fields(textfile.Printable(t.text)), " ")
}
