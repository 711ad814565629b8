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
	if git := gitFolder(); git != "" {
		return filepath.Join(git, gitBash)
	}
	return findPowerShell()
}

func findPowerShell() string {
	if pwsh, err := exec.LookPath("pwsh.exe"); err == nil {
		return pwsh
	}
	return filepath.Join(os.Getenv("SystemRoot"), `System32\WindowsPowerShell\v1.0\powershell.exe`)
}

// gitBash is the bash in Git's folder that puts its Unix tools on PATH.
const gitBash = `bin\bash.exe`

// gitFolder finds where the git on PATH is installed, if Git Bash is there too.
func gitFolder() string {
	git, err := exec.LookPath("git.exe")
	if err != nil {
		return ""
	}
	for _, up := range []string{`..`, `..\..`} { // from cmd, bin or mingw64\bin
		if folder := filepath.Join(filepath.Dir(git), up); exists(filepath.Join(folder, gitBash)) {
			return folder
		}
	}
	// A shim, such as Scoop's, is somewhere else. Git itself knows where mingw64\libexec\git-core is.
	core, err := exec.Command(git, "--exec-path").Output()
	folder := filepath.Join(strings.TrimSpace(string(core)), `..\..\..`)
	if err == nil && filepath.IsAbs(folder) && exists(filepath.Join(folder, gitBash)) {
		return folder
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// AsTyped gives a prompt from lathe's command line as the user typed it.
// Git Bash takes /review for a path, and hands on C:/Program Files/Git/review.
func AsTyped(prompt string) string {
	if os.Getenv("MSYSTEM") == "" || !filepath.IsAbs(prompt) {
		return prompt
	}
	if rest, found := strings.CutPrefix(prompt, filepath.ToSlash(gitFolder())+"/"); found {
		return "/" + rest
	}
	return prompt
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
