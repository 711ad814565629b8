//go:build unix

package config

import "lathe/internal/sys/filepath"

// ownFolders gives the usual places for settings, state and caches.
func ownFolders(home string) (config, state, cache string) {
	return filepath.Join(home, ".config/lathe"), filepath.Join(home, ".local/state/lathe"), filepath.Join(home, ".cache/lathe")
}
