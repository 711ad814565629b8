package proc

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"golang.org/x/sys/windows"
)

const (
	// Extension ends the name of a compiled program.
	Extension = ".exe"
	// VenvPrograms is the folder of a Python environment that holds its programs.
	VenvPrograms = "Scripts"
)

// notFromWorkingDir is the variable that keeps Windows, cmd.exe and os/exec
// from looking for a program in the working folder, which is the project's.
const notFromWorkingDir = "NoDefaultCurrentDirectoryInExePath"

func init() { _ = os.Setenv(notFromWorkingDir, "1") }

// invocation is what CreateProcess is given.
type invocation struct {
	program, line, dir string
	env                []string
}

func invoke(argv []string, dir string, env []string) (call invocation, err error) {
	if call.dir, err = filepath.Abs(dir); err != nil {
		return call, err
	}
	// Environ keeps the last entry of each name, and adds SYSTEMROOT, without which few programs start.
	call.env = (&exec.Cmd{Env: append(env, notFromWorkingDir+"=1")}).Environ()
	if call.program, err = lookPath(argv[0], call.dir, call.env); err != nil {
		return call, err
	}
	if isBatchFile(call.program) {
		return throughCmd(call, argv[1:])
	}
	call.line = windows.ComposeCommandLine(append([]string{call.program}, argv[1:]...))
	return call, nil
}

// Unsupervised prepares a program that shares lathe's console, such as the user's editor. It may be a batch file.
func Unsupervised(argv []string) (*exec.Cmd, error) {
	call, err := invoke(argv, "", os.Environ())
	return &exec.Cmd{Path: call.program, Env: call.env, SysProcAttr: &windows.SysProcAttr{CmdLine: call.line}}, err
}

// lookPath finds a bare name in the absolute folders of the child's PATH, then of lathe's own.
func lookPath(name, dir string, env []string) (string, error) {
	if filepath.IsAbs(name) {
		return fullPath(name)
	}
	if filepath.Base(name) != name {
		return fullPath(filepath.Join(dir, name))
	}
	var path string
	for _, entry := range env {
		if value, isPath := strings.CutPrefix(FoldName(entry), "PATH="); isPath {
			path = value
		}
	}
	for _, folder := range slices.Concat(filepath.SplitList(path), filepath.SplitList(os.Getenv("PATH"))) {
		if !filepath.IsAbs(folder) {
			continue
		}
		if program, err := fullPath(filepath.Join(folder, name)); err == nil {
			return program, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}

// fullPath adds a program's extension. It drops trailing dots and spaces as Windows would, so that they hide no batch file.
func fullPath(program string) (string, error) {
	program, err := exec.LookPath(program)
	if err != nil {
		return "", err
	}
	return filepath.Abs(program)
}

// withWorkingDir leaves the environment alone: no variable holds the working folder here.
func withWorkingDir(env []string, _ string) []string { return env }

// FoldName gives a variable's name, or NAME=VALUE, in the spelling by which names compare.
func FoldName(entry string) string {
	name, _, _ := strings.Cut(entry, "=")
	return strings.ToUpper(name) + entry[len(name):]
}

func environmentBlock(env []string) (*uint16, error) {
	byName := func(a, b string) int {
		a, _, _ = strings.Cut(FoldName(a), "=")
		b, _, _ = strings.Cut(FoldName(b), "=")
		return strings.Compare(a, b)
	}
	var block strings.Builder
	for _, entry := range slices.SortedFunc(slices.Values(env), byName) {
		if name, _, _ := strings.Cut(entry, "="); strings.ContainsRune(entry, 0) {
			return nil, fmt.Errorf("the variable %q holds a NUL", name)
		}
		block.WriteString(entry + "\x00")
	}
	return &utf16.Encode([]rune(block.String() + "\x00"))[0], nil
}
