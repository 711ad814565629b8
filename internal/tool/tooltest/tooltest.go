// Package tooltest calls tools in tests as the gate would, with everything allowed.
package tooltest

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"lathe/internal/sys/filepath"
	"lathe/internal/tool"
)

// Args are the arguments of a call.
type Args map[string]any

// Kit is a scratch project and the tools under test.
type Kit struct {
	*tool.Workspace
	Tools []*tool.Tool
	Grant tool.Grant
	t     testing.TB
}

// New makes a project out of files, by relative path.
func New(t testing.TB, files map[string]string) *Kit {
	t.Helper()
	base, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	k := &Kit{
		Workspace: &tool.Workspace{Root: filepath.Join(base, "project"), Home: filepath.Join(base, "home"), Spill: filepath.Join(base, "spill")},
		Grant: tool.Grant{
			Progress: func(string) {},
			Hidden:   func(string) bool { return false },
			Wrap:     func(argv []string, _ string) []string { return argv },
		},
		t: t,
	}
	k.Must(os.Mkdir(k.Root, 0o700))
	for name, text := range files {
		k.Put(name, text)
	}
	return k
}

// Must fails the test on an error.
func (k *Kit) Must(err error) {
	k.t.Helper()
	if err != nil {
		k.t.Fatal(err)
	}
}

// Put writes a file behind the tools' back.
func (k *Kit) Put(name, text string) {
	k.t.Helper()
	k.Must(os.MkdirAll(filepath.Dir(k.Abs(name)), 0o700))
	k.Must(os.WriteFile(k.Abs(name), []byte(text), 0o600))
}

// Get returns a file's bytes.
func (k *Kit) Get(name string) string {
	k.t.Helper()
	raw, err := os.ReadFile(k.Abs(name))
	k.Must(err)
	return string(raw)
}

// Holds checks a file's bytes.
func (k *Kit) Holds(name, want string) {
	k.t.Helper()
	if got := k.Get(name); got != want {
		k.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

// Prepare prepares a call to a tool, by its name or an alias.
func (k *Kit) Prepare(name string, args Args) (tool.Call, error) {
	input, err := json.Marshal(args)
	if err != nil {
		return tool.Call{}, err
	}
	i := slices.IndexFunc(k.Tools, func(t *tool.Tool) bool { return t.Name == name || slices.Contains(t.Aliases, name) })
	return k.Tools[i].Prepare(input)
}

// Run makes a call. An error becomes a failed result.
func (k *Kit) Run(ctx context.Context, name string, args Args) tool.Result {
	call, err := k.Prepare(name, args)
	if err != nil {
		return tool.Failure("%v", err)
	}
	result, err := call.Run(ctx, k.Grant)
	if err != nil {
		return tool.Failure("%v", err)
	}
	return result
}

// OK makes a call that must succeed, with each of parts in its text.
func (k *Kit) OK(name string, args Args, parts ...string) tool.Result {
	k.t.Helper()
	return k.expect(false, name, args, parts)
}

// Fails makes a call that must fail, with each of parts in its text.
func (k *Kit) Fails(name string, args Args, parts ...string) tool.Result {
	k.t.Helper()
	return k.expect(true, name, args, parts)
}

// Gives makes a call that must succeed with exactly this text.
func (k *Kit) Gives(name string, args Args, want string) {
	k.t.Helper()
	if got := k.OK(name, args).Text; got != want {
		k.t.Errorf("%s %v gave\n%.2000s\nwant\n%s", name, args, got, want)
	}
}

func (k *Kit) expect(failure bool, name string, args Args, parts []string) tool.Result {
	k.t.Helper()
	result := k.Run(k.t.Context(), name, args)
	if result.IsError != failure {
		k.t.Fatalf("%s %.200v: IsError is %v:\n%.2000s", name, args, result.IsError, result.Text)
	}
	for _, part := range parts {
		if !strings.Contains(result.Text, part) {
			k.t.Errorf("%s: no %q in:\n%.2000s", name, part, result.Text)
		}
	}
	return result
}
