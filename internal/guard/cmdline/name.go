package cmdline

import (
	"runtime"
	"strings"

	"lathe/internal/sys/filepath"
)

// namesIgnoreCase says that "RM" starts rm, as it does on the usual disks of macOS and Windows.
var namesIgnoreCase = runtime.GOOS != "linux"

// ProgramName gives the one spelling of the program that a word starts, without its folder.
func ProgramName(word string) string {
	if namesIgnoreCase {
		word = strings.ToLower(word)
	}
	return filepath.Base(word)
}
