//go:build unix

package terminal

import (
	"context"
	"os"
	"os/exec"
	"runtime"
)

const defaultEditor = "vi"

// editorCommand goes through a shell, as git does, because the setting may hold arguments.
func editorCommand(editor string, args []string) (*exec.Cmd, error) { //nolint:unparam // It can fail on Windows.
	return exec.Command("/bin/sh", append([]string{"-c", "trap : INT QUIT; " + editor + ` "$@"`, "sh"}, args...)...), nil
}

// clipboardTools gives the desktop's commands to copy text and to paste an image.
func clipboardTools() (copyText, pasteImage []string) {
	switch {
	case runtime.GOOS == "darwin":
		return []string{"pbcopy"}, []string{"osascript", "-e", "the clipboard as «class PNGf»"}
	case os.Getenv("WAYLAND_DISPLAY") != "":
		return []string{"wl-copy"}, []string{"wl-paste", "--type", "image/png"}
	}
	return []string{"xclip", "-selection", "clipboard"}, []string{"xclip", "-selection", "clipboard", "-target", "image/png", "-out"}
}

func clipboardCommand(ctx context.Context, argv []string) *exec.Cmd {
	return exec.CommandContext(ctx, argv[0], argv[1:]...)
}
