//go:build unix

package main

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"io"
	"net"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

func main() {
	conn, err := net.Dial("tcp", os.Args[1])
	check(err)
	_, err = io.WriteString(conn, os.Args[2])
	check(err)
	in := gob.NewDecoder(conn)
	out := &sender{encoder: gob.NewEncoder(conn)}
	var r request
	// Wine does not always end the connection with the Windows half. So the waits before and
	// after the command have a limit, and the test's output is not held open meanwhile.
	check(os.Stderr.Close())
	check(conn.SetReadDeadline(time.Now().Add(time.Minute)))
	check(in.Decode(&r))
	check(conn.SetReadDeadline(time.Time{}))

	cmd := command(r)
	cmd.Stdout, cmd.Stderr = stream{out, stdout}, stream{out, stderr}
	if r.OneStream {
		cmd.Stderr = cmd.Stdout
	}
	var listed bytes.Buffer
	if r.Program == "git" && slices.ContainsFunc(r.Args, printsPaths) {
		cmd.Stdout = &listed
	}
	input, err := cmd.StdinPipe()
	check(err)
	check(cmd.Start())
	go func() {
		_ = cmd.Wait() // ProcessState has the outcome
		_ = out.send(frame{Stream: stdout, Data: linuxPath.ReplaceAll(listed.Bytes(), []byte("${1}Z:/"))})
		_ = out.send(frame{Stream: exit, Code: cmd.ProcessState.ExitCode()})
		_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
	}()
	for {
		var f frame
		if in.Decode(&f) != nil {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // as the end of its job object would
			return
		}
		if r.Program == "bash" { // a hook reads paths from its input
			f.Data = bytes.ReplaceAll(f.Data, []byte("Z:/"), []byte("/"))
		}
		if _, err := input.Write(f.Data); err != nil || len(f.Data) == 0 {
			_ = input.Close()
		}
	}
}

func command(r request) *exec.Cmd {
	cmd := exec.Command("/usr/bin/env", r.Program) //nolint:noctx // It ends with the connection.
	for _, arg := range r.Args {
		cmd.Args = append(cmd.Args, toLinux(arg))
	}
	for _, entry := range r.Env {
		cmd.Env = append(cmd.Env, toLinux(entry))
	}
	cmd.Env = append(cmd.Env, "PATH=/usr/bin:/bin", pwdFunction, sourceFunction)
	if r.Program == "sh" {
		cmd.Env = append(cmd.Env, wayBack(r)...)
	}
	cmd.Dir = toLinux(r.Dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = 100 * time.Millisecond
	return cmd
}

// Git Bash's pwd can print a Windows path, and its scripts may hold some.
const (
	pwdFunction    = `BASH_FUNC_pwd%%=() { if [ "${1-}" = -W ]; then local dir; dir=$(builtin pwd -P) && echo "Z:$dir"; else builtin pwd "$@"; fi; }`
	sourceFunction = `BASH_FUNC_source%%=() { local text=$(<"$1"); eval "${text//Z:\///}"; }`
)

var (
	windowsPath = regexp.MustCompile(`(\\\\\?\\)?Z:(\\[^\s'"]*|/)`)
	nullDevice  = regexp.MustCompile(`(^|=)NUL$`)
	linuxPath   = regexp.MustCompile(`(^|[\n\x00]|worktree |file:)/`)
)

func toLinux(text string) string {
	return windowsPath.ReplaceAllStringFunc(nullDevice.ReplaceAllString(text, "${1}/dev/null"), func(path string) string {
		_, rest, _ := strings.Cut(path, ":")
		return strings.ReplaceAll(rest, `\`, "/")
	})
}

// wayBack lets a script's own line start lathe.exe, with the environment that sh.exe had. Wine would reset some of that.
func wayBack(r request) []string {
	self, err := os.Executable()
	check(err)
	windowsEnv, err := json.Marshal(r.Env)
	check(err)
	return []string{"PATH=" + path.Dir(self) + "/usr:/usr/bin:/bin", "WINEPREFIX=" + path.Dir(self) + "/../prefix", "WINEDEBUG=-all", "LANG=C.UTF-8", envVariable + "=" + string(windowsEnv)}
}

func printsPaths(subcommand string) bool {
	return slices.Contains([]string{"rev-parse", "worktree", "config"}, subcommand)
}
