//go:build unix

package proc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The test binary also plays lathe, and a child that leaves its session.
func TestMain(m *testing.M) {
	switch os.Getenv("ROLE") {
	case "lathe":
		c := stubborn()
		c.Stdout = os.Stdout
		if _, err := New(environment()).Start(c); err != nil {
			panic(err)
		}
		fmt.Println(os.Getpid())
		time.Sleep(time.Minute)
	case "leaver":
		_, _ = syscall.Setsid()
		fmt.Println(os.Getpid())
		time.Sleep(time.Minute)
	default:
		os.Exit(m.Run())
	}
}

func environment() []string { return []string{"PATH=" + os.Getenv("PATH")} }

func bash(script string) Command { return Command{Argv: []string{"bash", "-c", script, os.Args[0]}} }

// stubborn prints the ids of three descendants: one that ignores SIGTERM, one in
// a session of its own, and one in a group of its own.
func stubborn() Command {
	return bash(`sh -c 'trap "" TERM; echo $$; while :; do sleep 1; done' &
		ROLE=leaver "$0" &
		set -m; sleep 60 & echo $!; wait`)
}

func supervisor(t *testing.T) *Supervisor {
	t.Helper()
	t.Parallel()
	s := New(environment())
	t.Cleanup(s.Close)
	return s
}

func readPids(t *testing.T, r io.Reader, n int) []int {
	t.Helper()
	pids, lines := make([]int, n), bufio.NewReader(r)
	for i := range pids {
		if _, err := fmt.Fscanln(lines, &pids[i]); err != nil {
			t.Fatal(err)
		}
	}
	return pids
}

func allEnd(t *testing.T, pids []int, patience time.Duration) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for _, pid := range pids {
		for _, alive := parentOf(pid); alive; _, alive = parentOf(pid) {
			if time.Now().After(deadline) {
				t.Errorf("process %d of %v is still alive", pid, pids)
				_ = syscall.Kill(pid, syscall.SIGKILL)
				break
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
}

func TestRun(t *testing.T) {
	c := bash(`cat; echo "$EXTRA:$HOME" >&2; exit 3`)
	c.Stdin, c.Env = strings.NewReader("in"), []string{"EXTRA=x"}
	out, err := supervisor(t).Run(t.Context(), c, 0)
	if err != nil || out.Code != 3 || string(out.Stdout) != "in" || string(out.Stderr) != "x:\n" {
		t.Errorf("got %+v, %v", out, err)
	}
}

func TestAnEmptyEnvironmentInheritsNothing(t *testing.T) {
	s := New(nil)
	defer s.Close()
	if out, err := s.Run(t.Context(), Command{Argv: []string{"env"}}, 0); err != nil || len(out.Stdout) > 0 {
		t.Errorf("the child got %d bytes of environment, %v", len(out.Stdout), err)
	}
}

func TestRunBoundsOutputAndIgnoresAHeldPipe(t *testing.T) {
	out, err := supervisor(t).Run(t.Context(), bash(`sleep 600 & head -c 3000000 /dev/zero`), 0)
	if err != nil || len(out.Stdout) != MaxCapture || out.Cut != 3000000-MaxCapture {
		t.Errorf("kept %d, cut %d, %v", len(out.Stdout), out.Cut, err)
	}
}

func TestRunTimesOut(t *testing.T) {
	if _, err := supervisor(t).Run(t.Context(), bash(`sleep 600`), 50*time.Millisecond); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
}

func TestAChildLeadsItsOwnSession(t *testing.T) {
	p, err := supervisor(t).Start(bash(`sleep 600`))
	if err != nil || sessionOf(p.Pid) != p.Pid {
		t.Fatalf("%+v, %v", p, err)
	}
	p.Stop()
	if got := p.Wait().String(); got != "exit code 143 (SIGTERM)" {
		t.Error(got)
	}
}

func TestCloseEndsTheWholeTree(t *testing.T) {
	s := supervisor(t)
	_, _, stdout, err := s.StartPiped(stubborn())
	if err != nil {
		t.Fatal(err)
	}
	pids := readPids(t, stdout, 3)
	s.Close()
	allEnd(t, pids, 0)
	if _, err := s.Start(bash("true")); !errors.Is(err, ErrClosed) {
		t.Errorf("a start after Close: %v", err)
	}
}

func TestTheTreeEndsWhenLatheIsKilled(t *testing.T) {
	t.Parallel()
	lathe := exec.CommandContext(t.Context(), os.Args[0])
	lathe.Env = append(environment(), "ROLE=lathe")
	stdout, err := lathe.StdoutPipe()
	if err := errors.Join(err, lathe.Start()); err != nil {
		t.Fatal(err)
	}
	pids := readPids(t, stdout, 4)
	_ = lathe.Process.Kill()
	_ = lathe.Wait()
	allEnd(t, pids, 20*time.Second)
}

func TestStartNamesTheCause(t *testing.T) {
	s := supervisor(t)
	for want, c := range map[string]Command{
		"no program":      {},
		"no-such-program": {Argv: []string{"no-such-program"}},
		"working folder":  {Argv: []string{"true"}, Dir: "/no/such/folder"},
	} {
		if _, err := s.Start(c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAServersOutputEndsWithItThoughItsChildHoldsThePipe(t *testing.T) {
	_, stdin, stdout, err := supervisor(t).StartPiped(bash(`sleep 600 & echo last words`))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = stdin.Close(), stdout.Close() }()
	giveUp := time.AfterFunc(10*time.Second, func() { _ = stdout.Close() })
	defer giveUp.Stop()
	if said, err := io.ReadAll(stdout); string(said) != "last words\n" || err != nil {
		t.Errorf("read %q, %v", said, err)
	}
}
