package proc

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/text/encoding/simplifiedchinese"

	"lathe/internal/sys/systest"
)

// The test binary also plays lathe, and the programs that lathe starts.
func TestMain(m *testing.M) {
	switch os.Getenv("ROLE") {
	case "lathe":
		c := play("parent")
		c.Stdout = os.Stdout
		if _, err := New(nil).Start(c); err != nil {
			panic(err)
		}
		time.Sleep(time.Minute)
	case "parent": // which leaves a child behind that has no console of its own
		child := exec.Command(os.Args[0])
		child.Env, child.Stdout = []string{"ROLE=sleeper"}, os.Stdout
		child.SysProcAttr = &windows.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
		if err := child.Start(); err != nil {
			panic(err)
		}
		fmt.Println(child.Process.Pid)
	case "sleeper":
		time.Sleep(time.Minute)
	case "filter":
		_, _ = io.Copy(os.Stdout, os.Stdin)
		fmt.Fprint(os.Stderr, strings.Join(os.Environ(), "\n"))
		os.Exit(3)
	case "arguments":
		_ = json.NewEncoder(os.Stdout).Encode(splitAsC(windows.UTF16PtrToString(windows.GetCommandLine()))[1:])
	case "writer":
		gone := make(chan struct{})
		OnHangUp(os.Stdout, func() { close(gone) })
		fmt.Println("ready")
		<-gone
	default:
		os.Exit(m.Run())
	}
}

// splitAsC follows Microsoft's "Parsing C command-line arguments", as Node and Python do. Go keeps an older rule for "".
func splitAsC(line string) (args []string) {
	var arg []byte
	quoted, begun := false, false
	for line != "" {
		rest := strings.TrimLeft(line, `\`)
		slashes := len(line) - len(rest)
		switch {
		case strings.HasPrefix(rest, `"`):
			arg = append(arg, line[:slashes/2]...)
			line = rest[1:]
			switch {
			case slashes%2 == 1:
				arg = append(arg, '"')
			case quoted && strings.HasPrefix(line, `"`):
				arg, line = append(arg, '"'), line[1:]
			default:
				quoted = !quoted
			}
		case !quoted && (line[0] == ' ' || line[0] == '\t'):
			if begun {
				args = append(args, string(arg))
			}
			arg, begun, line = nil, false, line[1:]
			continue
		default:
			arg, line = append(arg, line[0]), line[1:]
		}
		begun = true
	}
	if begun {
		args = append(args, string(arg))
	}
	return args
}

func play(role string) Command {
	self, _ := os.Executable()
	return Command{Argv: []string{self}, Env: []string{"ROLE=" + role}}
}

func supervisor(t *testing.T, env ...string) *Supervisor {
	t.Helper()
	t.Parallel()
	s := New(env)
	t.Cleanup(s.Close)
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// grandchild opens the process whose id comes next.
func grandchild(t *testing.T, r io.Reader) (hasEnded func(patience time.Duration) bool) {
	t.Helper()
	var pid uint32
	_, err := fmt.Fscanln(r, &pid)
	must(t, err)
	process, err := windows.OpenProcess(windows.SYNCHRONIZE, false, pid)
	must(t, err)
	t.Cleanup(func() { closeHandles(process) })
	return func(patience time.Duration) bool {
		state, _ := windows.WaitForSingleObject(process, uint32(patience.Milliseconds()))
		return state == windows.WAIT_OBJECT_0
	}
}

func TestRunAndNamesWithoutCase(t *testing.T) {
	s := supervisor(t, "Api_Key=secret", "Colour=old")
	s.Withhold = func(entry string) bool { return strings.HasPrefix(entry, "API_KEY=") }
	c := play("filter")
	input := strings.Repeat("line\n", 100_000)
	c.Stdin, c.Env = strings.NewReader(input), append(c.Env, "COLOUR=new")
	out, err := s.Run(t.Context(), c, 0)
	env := string(out.Stderr)
	if err != nil || out.Code != 3 || string(out.Stdout) != input || strings.Contains(env, "secret") || strings.Contains(env, "=old") || !strings.Contains(env, "COLOUR=new") {
		t.Errorf("got %v, %d bytes, %v, and the environment\n%s", out.Status, len(out.Stdout), err, env)
	}
}

func TestRunTimesOut(t *testing.T) {
	if _, err := supervisor(t).Run(t.Context(), play("sleeper"), 50*time.Millisecond); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
}

func TestCloseEndsAnOrphan(t *testing.T) {
	s := supervisor(t)
	p, _, stdout, err := s.StartPiped(play("parent"))
	must(t, err)
	hasEnded := grandchild(t, stdout)
	if !p.LeftOrphans() || hasEnded(0) {
		t.Fatal("no orphan was seen")
	}
	s.Close()
	if !hasEnded(20 * time.Second) {
		t.Error("the orphan lives")
	}
}

func TestAConsolesHostIsNoOrphan(t *testing.T) {
	p, err := supervisor(t).Start(play("filter"))
	must(t, err)
	if p.LeftOrphans() {
		t.Error("it is")
	}
}

func TestTheTreeEndsWhenLatheIsKilled(t *testing.T) {
	t.Parallel()
	lathe := exec.CommandContext(t.Context(), play("").Argv[0])
	lathe.Env = []string{"ROLE=lathe"}
	stdout, err := lathe.StdoutPipe()
	must(t, errors.Join(err, lathe.Start()))
	hasEnded := grandchild(t, stdout)
	_, _ = lathe.Process.Kill(), lathe.Wait()
	if !hasEnded(20 * time.Second) {
		t.Error("the grandchild lives")
	}
}

func TestAHangUpIsNoticed(t *testing.T) {
	p, _, stdout, err := supervisor(t).StartPiped(play("writer"))
	must(t, err)
	_, err = bufio.NewReader(stdout).ReadString('\n')
	must(t, errors.Join(err, stdout.Close()))
	select {
	case <-p.Exited():
	case <-time.After(20 * time.Second):
		t.Error("the writer still waits")
	}
}

// shim writes a batch file that passes its arguments on, as npx.cmd does.
func shim(t *testing.T, dir string) {
	t.Helper()
	must(t, os.MkdirAll(dir, 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "shim.cmd"), []byte("@echo off\r\n\""+play("").Argv[0]+"\" %*\r\n"), 0o700))
}

func TestABatchFileGetsItsArgumentsIntact(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "Program Files (x86)")
	shim(t, dir)
	s := supervisor(t, "Path="+dir, "ROLE=arguments", "X=expanded")
	s.checkArguments(t, dir, `"`, `\`, " ", "&", "|", "^", "<", ">", "(", ")", "!X!", ",", ";", "=", "'", "a", "-y", "中文", "\t")
	t.Run("percent signs", func(t *testing.T) {
		systest.SkipUnderWine(t, "wine's cmd.exe, unlike Microsoft's, expands what it has already expanded")
		s.checkArguments(t, dir, "%", "%X%", "%1", "%*", `"`, `\`, "&", "a")
	})
	if _, err := s.Start(Command{Argv: []string{"shim", "a\nb"}}); err == nil || !strings.Contains(err.Error(), "line break") {
		t.Errorf("a line break: %v", err)
	}
}

func (s *Supervisor) checkArguments(t *testing.T, dir string, pieces ...string) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 25 {
		args := make([]string, 8)
		for i := range args {
			for range random.IntN(6) {
				args[i] += pieces[random.IntN(len(pieces))]
			}
		}
		out, err := s.Run(t.Context(), Command{Argv: append([]string{"shim"}, args...), Dir: dir}, time.Minute)
		var got []string
		if err != nil || json.Unmarshal(out.Stdout, &got) != nil || !slices.Equal(got, args) {
			t.Errorf("gave %q\ngot  %q, %v %s", args, got, err, out.Stderr)
		}
	}
}

func TestNoProgramComesFromTheWorkingFolder(t *testing.T) {
	project := t.TempDir()
	shim(t, project)
	t.Chdir(project)
	s := New([]string{"PATH=.;", "ROLE=arguments"})
	defer s.Close()
	if _, err := s.Start(Command{Argv: []string{"shim"}, Dir: project}); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("by its bare name: %v", err)
	}
	if out, err := s.Run(t.Context(), Command{Argv: []string{"./shim", "x"}, Dir: project}, 0); err != nil || string(out.Stdout) != "[\"x\"]\n" {
		t.Errorf("by its path: %+v, %v", out, err)
	}
}

func TestDecodingUnderCodePage936(t *testing.T) {
	for raw, want := range map[string]string{
		"\xd5\xd2\xb2\xbb\xb5\xbd\xce\xc4\xbc\xfe\r\n找不到文件\n": "找不到文件\n找不到文件\n",
		"C:\\ \xb5\xc4\xc4\xbf\xc2\xbc":                       `C:\ 的目录`,
		"中文\xe4\xb8":                                          "中文\xe4\xb8", // the rest is still to come
	} {
		if got := decode(raw, simplifiedchinese.GBK); got != want {
			t.Errorf("%q gave %q", raw, got)
		}
	}
}
