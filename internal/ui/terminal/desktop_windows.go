package terminal

import (
	"context"
	"errors"
	"os"
	"os/exec"

	"golang.org/x/sys/windows"

	"lathe/internal/sys/proc"
)

const defaultEditor = "notepad"

// editorCommand takes the setting for a program's path, or else for a command line such as "code --wait".
func editorCommand(editor string, args []string) (*exec.Cmd, error) {
	if cmd, err := proc.Unsupervised(append([]string{editor}, args...)); err == nil {
		return cmd, nil
	}
	words, err := windows.DecomposeCommandLine(editor)
	if err != nil || len(words) == 0 {
		return nil, errors.New("it names no program")
	}
	return proc.Unsupervised(append(words, args...))
}

// clipboardTools gives the commands to copy text and to paste an image. Every Windows has this PowerShell.
func clipboardTools() (copyText, pasteImage []string) {
	powerShell := func(script string) []string {
		return []string{os.Getenv("SystemRoot") + `\System32\WindowsPowerShell\v1.0\powershell.exe`, "-NoProfile", "-NonInteractive", "-STA", "-Command", script}
	}
	copyText = powerShell(`Set-Clipboard -Value ([IO.StreamReader]::new([Console]::OpenStandardInput()).ReadToEnd())`)
	pasteImage = powerShell(`$png = [IO.MemoryStream]::new(); (Get-Clipboard -Format Image).Save($png, [Drawing.Imaging.ImageFormat]::Png); $png.WriteTo([Console]::OpenStandardOutput())`)
	return copyText, pasteImage
}

// clipboardCommand keeps PowerShell off lathe's console, whose modes it would change.
func clipboardCommand(ctx context.Context, argv []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.SysProcAttr = &windows.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	return cmd
}
