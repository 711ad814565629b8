package usershell

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// Program is the shell that runs commands: Git Bash where it is installed, and otherwise PowerShell.
func Program() string { return program() }

var program = sync.OnceValue(findProgram)

// IsPowerShell reports whether commands run in PowerShell, as they do on Windows without Git Bash.
func IsPowerShell() bool {
	name := strings.TrimSuffix(strings.ToLower(filepath.Base(Program())), ".exe")
	return name == "pwsh" || name == "powershell"
}

// findProgram never looks for bash on PATH, where it is WSL's launcher.
func findProgram() string {
	if named := os.Getenv("CLAUDE_CODE_GIT_BASH_PATH"); filepath.IsAbs(named) {
		return named
	}
	if bash := besideGit(); bash != "" {
		return bash
	}
	if pwsh, err := exec.LookPath("pwsh.exe"); err == nil {
		return pwsh
	}
	return filepath.Join(os.Getenv("SystemRoot"), `System32\WindowsPowerShell\v1.0\powershell.exe`)
}

// besideGit finds bin\bash.exe, which puts Git's Unix tools on PATH. Git itself is in cmd, bin or mingw64\bin.
func besideGit() string {
	git, err := exec.LookPath("git.exe")
	if err != nil {
		return ""
	}
	for _, up := range []string{`..`, `..\..`} {
		bash := filepath.Join(filepath.Dir(git), up, `bin\bash.exe`)
		if _, err := os.Stat(bash); err == nil {
			return bash
		}
	}
	return ""
}

// Name is what the model is told that its commands run in.
func Name() string {
	switch {
	case !IsPowerShell():
		return "Git Bash on Windows (write paths with /)"
	case strings.EqualFold(filepath.Base(Program()), "powershell.exe"):
		return "Windows PowerShell 5.1 (not bash, and it has no && or ||)"
	}
	return "PowerShell 7 (not bash)"
}

// captureScript is empty: start-up files are not read on Windows.
func captureScript(string) string { return "" }
