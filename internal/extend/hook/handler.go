package hook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/network"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/usershell"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// reply is what a handler gave back. An HTTP body or a callback's output is its stdout.
type reply struct {
	code           int
	stdout, stderr []byte
	// err says why it did not run to its end.
	err error
	// unstarted says that it never got to look at the event, or that whoever was to decide did not.
	unstarted bool
}

// slow is how long a hook may hold things up before the user is told which one it is.
const slow = 10 * time.Second

func (r *Runner) run(ctx context.Context, h *Hook, event Event, input []byte) (got reply) {
	limited, cancel := context.WithTimeout(ctx, h.timeout())
	defer cancel()
	if !h.Async {
		defer time.AfterFunc(slow, func() {
			r.report(fmt.Sprintf("Waiting up to %s for the %s hook `%s`.", h.timeout(), h.Event, h))
		}).Stop()
	}
	switch {
	case h.Func != nil:
		got.stdout, got.err = h.Func(limited, input)
	case h.asksModel():
		got.stdout, got.err = judge(limited, h, event, input)
		got.unstarted = got.err != nil
	case h.Type == "mcp_tool":
		got.stdout, got.err = event.Call(limited, h, toolInput(h, input))
		got.unstarted = got.err != nil
	case h.Type == "http":
		got.stdout, got.err = r.post(limited, h, input)
		dialling, failed := errors.AsType[*net.OpError](got.err)
		got.unstarted = failed && dialling.Op == "dial"
	default:
		got = r.command(limited, h, event, input)
	}
	if ctx.Err() != nil || errors.Is(got.err, proc.ErrClosed) {
		return reply{} // the user's own doing needs no report
	}
	if got.err != nil && limited.Err() != nil {
		return reply{err: fmt.Errorf("it timed out after %s and was stopped", h.timeout()), unstarted: got.unstarted}
	}
	return got
}

func (r *Runner) command(ctx context.Context, h *Hook, event Event, input []byte) reply {
	project := cmp.Or(h.Project, r.settings.Config().Dirs.Root)
	folders := h.Plugin.Variables()
	folders["CLAUDE_PROJECT_DIR"] = project
	argv := usershell.Line(quoteFolders(h.Command, folders))
	if h.Shell == "powershell" && filepath.OnWindows {
		argv = usershell.PowerShellLine(h.Command)
	}
	if h.Args != nil { // no shell is there to expand the variables
		argv = append([]string{h.Command}, h.Args...)
		for i := range argv {
			argv[i] = h.Plugin.Expand(strings.ReplaceAll(argv[i], "${CLAUDE_PROJECT_DIR}", project))
		}
	}
	if event.Wrap != nil {
		argv = event.Wrap(argv, project)
	}
	dir := project
	if root := r.settings.Config().Dirs.Root; event.Copy != "" && project == root {
		dir = event.Copy
		input = relocate(input, root, event.Copy)
	}
	out, err := r.supervisor.Run(ctx, proc.Command{
		Argv: argv, Dir: dir, Env: slices.Concat(h.Plugin.Environ(), []string{"CLAUDE_PROJECT_DIR=" + project}, event.Env),
		Stdin: io.MultiReader(bytes.NewReader(input), strings.NewReader("\n")),
	}, 0)
	// A shell exits with 126 or 127 if it cannot run a program, or find it.
	unstarted := out.Code == 126 || out.Code == 127 || err != nil && ctx.Err() == nil
	return reply{code: out.Code, stdout: out.Stdout, stderr: out.Stderr, err: err, unstarted: unstarted}
}

// relocate moves the paths that a hook's input holds from one folder to another.
func relocate(input []byte, from, to string) []byte {
	for _, field := range [...]string{"cwd", "tool_input.file_path", "tool_input.notebook_path", "tool_input.path", "tool_response.filePath"} {
		if path := filepath.Clean(gjson.GetBytes(input, field).String()); paths.Within(path, from) {
			input, _ = sjson.SetBytes(input, field, to+path[len(from):])
		}
	}
	return input
}

func (r *Runner) post(ctx context.Context, h *Hook, input []byte) ([]byte, error) {
	getenv := r.settings.Getenv
	transport, err := network.Transport(getenv)
	if err != nil {
		return nil, err
	}
	defer transport.CloseIdleConnections()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.URL, bytes.NewReader(input))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	for name, value := range h.Headers {
		request.Header.Set(name, os.Expand(value, func(variable string) string {
			if !slices.Contains(h.AllowedEnvVars, variable) {
				return ""
			}
			return getenv(variable)
		}))
	}
	response, err := (&http.Client{Transport: transport, CheckRedirect: network.SameHost}).Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode/100 != 2 {
		return nil, errors.New("it answered " + response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, proc.MaxCapture))
}
