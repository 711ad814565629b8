//go:build unix

package usershell

import (
	_ "embed"
	"os/exec"

	"lathe/internal/sys/filepath"
)

// Program is the shell that runs commands. It ignores $SHELL, because the gate reads commands as bash does.
func Program() string {
	if path, err := exec.LookPath("bash"); err == nil {
		return path
	}
	if path, err := exec.LookPath("/bin/bash"); err == nil {
		return path
	}
	return "/bin/sh"
}

// IsPowerShell reports whether commands run in PowerShell, as they do on Windows without Git Bash.
func IsPowerShell() bool { return false }

// Name is what the model is told that its commands run in.
func Name() string { return "bash" }

// Line gives the arguments that run a line of the user's, such as a hook. Many
// are written on systems where sh is bash, and use its syntax.
func Line(line string) []string { return []string{Program(), "-c", line} }

// PowerShellLine is Line for one that asks for PowerShell, which counts only on Windows.
func PowerShellLine(line string) []string { return Line(line) }

// AsTyped gives a prompt from lathe's command line as the user typed it. No shell here respells one.
func AsTyped(prompt string) string { return prompt }

// PlainLine is Line for one that prints a key, which needs no more than sh.
func PlainLine(line string) []string { return []string{"sh", "-c", line} }

// Sourcing gives the arguments that run a script, and then print its variables as NAME=VALUE NUL.
func Sourcing(script string) []string {
	return []string{"bash", "-c", `test -r "$0" || { echo "it cannot be read" >&2; exit 1; }; . "$0" >&2; exec env -0`, script}
}

// captureScript gives the script that has the user's shell describe itself, if there is one for it.
func captureScript(program string) string {
	return map[string]string{"bash": bashCapture, "zsh": zshCapture}[filepath.Base(program)]
}

// The scripts that have a shell describe itself.
var (
	//go:embed capture.bash
	bashCapture string
	//go:embed capture.zsh
	zshCapture string
)

// withNullDevice has nothing to mend: "nul" is a name like any other here.
func withNullDevice(line string) string { return line }
