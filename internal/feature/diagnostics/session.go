package diagnostics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"lathe/internal/guard"
	"lathe/internal/guard/rule"
	"lathe/internal/lsp"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/textfile"
)

// startupMilliseconds is how long a server may take to answer its first request, unless its settings say.
const startupMilliseconds = 30_000

// session is one run of a server. It is also the pipe to it.
type session struct {
	server lsp.Server
	client *lsp.Client
	// disk is the tree as it was last surveyed, and changes are how that differs from what the server knows.
	disk    disk
	changes map[string]lsp.Change
	// barred stands for the rules by which its sandbox was built.
	barred string
	// venv is the Python environment that was active when it started.
	venv string

	process *proc.Process
	io.ReadCloser
	io.WriteCloser
	stderr lastWords
}

func (h Host) start(ctx context.Context, server lsp.Server) (*session, error) {
	s := &session{server: server, barred: barredFiles(h.Gate), venv: h.activeVenv()}
	command := proc.Command{
		Argv: append([]string{server.Command}, server.Args...), Dir: h.Workspace.Abs(server.WorkspaceFolder), Env: h.environment(server, s.venv), Stderr: &s.stderr,
	}
	readable := append(installation(server.Command), server.Readable...)
	if s.venv != "" {
		readable = append(readable, s.venv)
	}
	confined, err := h.Gate.Helper(ctx, h.Workspace, command, readable...)
	if err == nil {
		s.process, s.WriteCloser, s.ReadCloser, err = h.Supervisor.StartPiped(confined)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", server.Name, err)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(cmp.Or(server.StartupTimeout, startupMilliseconds))*time.Millisecond)
	defer cancel()
	if s.client, err = lsp.Connect(ctx, server, command.Dir, s); err != nil {
		_ = s.Close()
		return nil, s.explain(err)
	}
	return s, nil
}

// installation gives a program and, if it is in an npm package, the packages beside that.
func installation(program string) []string {
	target := paths.Resolve(program)
	if above, _, found := strings.Cut(target, "/node_modules/"); found {
		target = above + "/node_modules"
	}
	return []string{program, target}
}

// activeVenv gives the Python environment that a command has activated, or else that lathe was started in, or "".
func (h Host) activeVenv() string {
	venv := h.Settings.Config().Getenv("VIRTUAL_ENV")
	if h.Shell != nil {
		if exported, set := h.Shell.InSandbox("VIRTUAL_ENV"); set {
			venv = exported
		}
	}
	if !filepath.IsAbs(venv) || !paths.Exists(h.Workspace.Disk(filepath.Join(venv, "pyvenv.cfg"))) {
		return ""
	}
	return venv
}

// environment points a server at the one cache that it can write, and at the project's own Python.
func (h Host) environment(server lsp.Server, venv string) []string {
	var path, env []string
	if venv != "" {
		path = []string{filepath.Join(venv, proc.VenvPrograms)}
		env = []string{"VIRTUAL_ENV=" + venv}
	}
	for _, bin := range lsp.ProjectBins {
		path = append(path, h.Workspace.Abs(bin))
	}
	path = append(path, h.Settings.Config().Getenv("PATH"))
	env = append(env, "XDG_CACHE_HOME="+h.Gate.HelperCache(), "PATH="+strings.Join(path, string(filepath.ListSeparator)))
	for name, value := range server.Env {
		env = append(env, name+"="+value)
	}
	return env
}

func barredFiles(gate *guard.Gate) (key string) {
	for _, r := range gate.Rules() {
		if r.Behavior != rule.Allow {
			key += r.String() + "\n"
		}
	}
	return key
}

// run does work within the time allowed.
func (s *session) run(ctx context.Context, work func(context.Context, *session) error) error {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	returned := make(chan struct{})
	defer close(returned)
	// A write to a server that has stopped reading ends only with the server.
	context.AfterFunc(ctx, func() {
		select {
		case <-returned:
		case <-time.After(200 * time.Millisecond):
			_ = s.Close()
		}
	})
	s.client.Tell(ctx, s.changes)
	return work(ctx, s)
}

// Close ends the server. It has nothing to save, so it is not asked first.
func (s *session) Close() error {
	err := errors.Join(s.WriteCloser.Close(), s.ReadCloser.Close())
	s.process.Stop()
	return err
}

// explain words the failure of a server that has been closed.
func (s *session) explain(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%s did not answer in time", s.server.Name)
	}
	return fmt.Errorf("%s failed (%s)", s.server.Name, cmp.Or(s.stderr.String(), err.Error()))
}

// lastWords keeps the end of what is written to it.
type lastWords struct {
	mu   sync.Mutex
	text string
}

func (w *lastWords) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.text = textfile.Tail(w.text+string(data), 300)
	return len(data), nil
}

func (w *lastWords) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.Join(strings.Fields(w.text), " ")
}
