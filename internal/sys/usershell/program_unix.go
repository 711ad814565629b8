//go:build unix

package usershell

import "os/exec"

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
