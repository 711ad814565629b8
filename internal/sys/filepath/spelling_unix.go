//go:build unix

package filepath

// OnWindows says that paths are Windows's.
const OnWindows = false

func plain(path string) string   { return path }
func respell(path string) string { return path }
