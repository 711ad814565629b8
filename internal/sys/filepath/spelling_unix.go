//go:build unix

package filepath

func plain(path string) string   { return path }
func respell(path string) string { return path }
