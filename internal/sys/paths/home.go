package paths

import (
	"os"

	"lathe/internal/sys/filepath"
)

// Home is the user's home folder, or "" if the environment names none.
func Home() string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Clean(home)
}
