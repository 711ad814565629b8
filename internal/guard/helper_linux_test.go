package guard_test

import (
	"errors"
	"testing"
	"time"

	"lathe/internal/guard"
	"lathe/internal/protocol"
	"lathe/internal/sys/proc"
)

// helper runs a line as a helper, and gives what it printed.
func (r *rig) helper(line string) (string, error) {
	command, err := r.gate.Helper(r.t.Context(), r.ws, proc.Command{Argv: []string{"/bin/sh", "-c", "exec 2>&1; " + line}, Dir: r.ws.Root})
	if err != nil {
		return "", err
	}
	supervisor := proc.New(append(r.environ(), "SERVICE_TOKEN=from-the-environment"))
	defer supervisor.Close()
	out, err := supervisor.Run(r.t.Context(), command, time.Minute)
	return string(out.Stdout), err
}

func TestAHelperIsConfinedInEveryMode(t *testing.T) {
	for _, mode := range []protocol.Mode{protocol.ModeDefault, protocol.ModePlan, protocol.ModeBypass} {
		r := newRig(t, map[string]string{
			"a.txt": "plain", "denied.txt": "by-a-rule", ".env": "KEY=in-a-secret-file", "../home/notes": "in-the-home", "../home/.cache/go-build/x": "",
		})
		r.start(rules("deny", "Read(denied.txt)"), guard.Options{Mode: mode}).needSandbox()
		out, err := r.helper("cat a.txt denied.txt .env ~/notes; env; echo x > a.txt; echo x > ~/.cache/go-build/x; " +
			"echo kept > " + r.gate.HelperCache() + "/own; readlink /proc/self/ns/net")
		check(t, err)
		has(t, out, "plain", "net:[")
		lacks(t, out, "by-a-rule", "in-a-secret-file", "in-the-home", "from-the-environment", r.user("readlink /proc/self/ns/net"))
		if got := r.user("cat a.txt ~/.cache/go-build/x " + r.gate.HelperCache() + "/own"); got != "plainkept\n" || len(r.asked) > 0 {
			t.Errorf("in %s it left %q and asked %v", mode, got, r.asked)
		}
	}
}

func TestAHelperSeesItsAgentsCopy(t *testing.T) {
	r := newRig(t, map[string]string{"a.txt": "project", "../copy/a.txt": "copy"})
	r.start("", guard.Options{}).needSandbox()
	r.ws.Copy = r.path("../copy")
	if out, err := r.helper("cat a.txt"); out != "copy" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestWithNoSandboxAHelperNeedsTheUsersTrust(t *testing.T) {
	r := newRig(t, nil).breakSandbox().start("", guard.Options{})
	if _, err := r.helper("true"); !errors.Is(err, guard.ErrNoHelpers) {
		t.Fatalf("in a project with no configuration: %v", err)
	}
	check(t, r.settings.Config().Trust())
	if out, err := r.helper("echo ran"); out != "ran\n" {
		t.Errorf("once trusted: %q, %v", out, err)
	}
}
