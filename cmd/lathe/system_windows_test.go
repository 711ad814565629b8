package main

import (
	"os"
	"os/exec"
	"syscall"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/usershell"
)

// systemVariables put lathe's folders where they are on Unix, so that one script serves both.
// A script runs its commands in PowerShell after "env CLAUDE_CODE_GIT_BASH_PATH=$PWSH".
func systemVariables(home string) []string {
	pwsh, _ := exec.LookPath("pwsh.exe")
	return []string{
		"USERPROFILE=" + home, "XDG_CONFIG_HOME=" + home + "/.config", "XDG_STATE_HOME=" + home + "/.local/state", "XDG_CACHE_HOME=" + home + "/.cache",
		"SystemRoot=" + os.Getenv("SystemRoot"), "PATHEXT=" + os.Getenv("PATHEXT"), "TMP=" + os.TempDir(), "PWSH=" + pwsh, "BIN=" + filepath.Dir(binary),
	}
}

// systemPath adds the folder of Git's sh, for the scripts' own lines.
func systemPath() string {
	return os.Getenv("PATH") + ";" + filepath.FromSlash(filepath.Dir(usershell.Program()))
}

func ownGroup() *syscall.SysProcAttr { return nil }

func killGroup(leader *os.Process) { _ = leader.Kill() }
