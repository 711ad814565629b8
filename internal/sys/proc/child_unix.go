//go:build unix

package proc

import (
	"os"
	"os/exec"
	"strings"

	"lathe/internal/sys/filepath"
)

const (
	// Extension ends the name of a compiled program.
	Extension = ""
	// VenvPrograms is the folder of a Python environment that holds its programs.
	VenvPrograms = "bin"
)

// child leads a session of its own.
type child struct {
	cmd *exec.Cmd
	pid int
}

func newChild(c Command, env []string) (*child, error) { //nolint:unparam // It can fail on Windows.
	cmd := exec.Command(c.Argv[0], c.Argv[1:]...) //nolint:noctx // Stop ends the tree; a context would end one process.
	cmd.Dir, cmd.Env = c.Dir, env
	if program := lookPath(c.Argv[0], env); program != "" {
		cmd.Path, cmd.Err = program, nil
	}
	cmd.Stdin = c.Stdin
	cmd.Stdout = c.Stdout
	cmd.Stderr = c.Stderr
	cmd.ExtraFiles = c.Extra
	cmd.SysProcAttr = ownSession(c.Terminal)
	cmd.WaitDelay = drainTime
	return &child{cmd: cmd}, nil
}

func (c *child) start() error {
	if err := c.cmd.Start(); err != nil {
		return err
	}
	c.pid = c.cmd.Process.Pid
	return nil
}

func (c *child) wait() Status {
	_ = c.cmd.Wait() // ProcessState has the outcome
	return statusOf(c.cmd.ProcessState)
}

// release has nothing to free: a session is only a number.
func (c *child) release() {}

func withWorkingDir(env []string, dir string) []string { return append(env, "PWD="+dir) }

// FoldName gives a variable's name, or NAME=VALUE, in the spelling by which names compare.
func FoldName(entry string) string { return entry }

// Decode gives a program's output as text. Programs write UTF-8 here.
func Decode(output string) string { return output }

// lookPath finds a program on the child's PATH, if that is not lathe's own.
func lookPath(name string, env []string) string {
	var path string
	for _, entry := range env {
		if value, isPath := strings.CutPrefix(entry, "PATH="); isPath {
			path = value
		}
	}
	if path == os.Getenv("PATH") || filepath.Base(name) != name {
		return ""
	}
	for _, dir := range filepath.SplitList(path) {
		if program, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return program
		}
	}
	return ""
}
