package config

import (
	"cmp"
	"os"

	"lathe/internal/sys/disk"
	"lathe/internal/sys/filepath"
)

// ownFolders gives the usual places for settings, state and caches. It makes them, since
// on Windows a file is not private by its mode, but by what it inherits from its folder.
func ownFolders(home string) (config, state, cache string) {
	roaming := filepath.Join(cmp.Or(os.Getenv("APPDATA"), home+"/AppData/Roaming"), "lathe")
	local := filepath.Join(cmp.Or(os.Getenv("LOCALAPPDATA"), home+"/AppData/Local"), "lathe")
	config, state, cache = roaming, local+"/state", local+"/cache"
	for _, dir := range [...]string{config, state, cache} {
		_ = disk.MakePrivate(dir) // whoever first writes there reports the error
	}
	return config, state, cache
}
