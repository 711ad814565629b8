// Package git asks git about a work tree, without changing it.
package git

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// harmless are the settings under which git starts no program by itself. A
// project can bring a file monitor, hooks, a remote for missing objects, or a bare repository with a config of its own.
var harmless = [...]string{"core.fsmonitor=false", "safe.bareRepository=explicit", "core.hooksPath=/dev/null", "protocol.allow=never"}

// Argv is the command line for a git command of lathe's own. One that only
// reads takes no lock that the user's git could trip over.
func Argv(args ...string) []string {
	argv := []string{"git", "--no-optional-locks"}
	for _, setting := range slices.Concat(harmless[:], []string{"core.quotepath=false", "color.ui=false", "color.status=false"}) {
		argv = append(argv, "-c", setting)
	}
	return append(argv, args...)
}

// HarmlessVariable applies the same care to a git that someone else's command line starts.
func HarmlessVariable() string {
	return "GIT_CONFIG_PARAMETERS='" + strings.Join(harmless[:], "' '") + "'"
}

// Environ is the least environment in which git finds the user's settings.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool { return !locatesHome(entry) })
}

func locatesHome(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return slices.Contains([]string{"HOME", "USERPROFILE", "HOMEDRIVE", "HOMEPATH"}, name)
}

// Query runs a brief git command, and gives its output.
func Query(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	argv := Argv(args...)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = dir
	cmd.Env = env
	cmd.WaitDelay = 200 * time.Millisecond
	out, err := cmd.Output()
	return string(out), err
}

// Tracked lists the files in git's index that lie under dir, relative to it and sorted.
func Tracked(ctx context.Context, dir string) ([]string, error) {
	out, err := Query(ctx, dir, Environ(), "ls-files", "-z")
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}
