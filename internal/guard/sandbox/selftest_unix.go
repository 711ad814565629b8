//go:build unix

package sandbox

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/textfile"
)

// wrapper is a way to confine commands, as Sandbox.Wrapper is.
type wrapper func(Policy) (func(argv []string, dir string) []string, error)

// selfTestOnce runs the self-test, unless it has passed for this version of the sandbox and the system.
// The record of that is an empty file in dir. A failure is not remembered, since its cause may pass.
func selfTestOnce(dir, version string, confine wrapper) error {
	record := filepath.Join(dir, fmt.Sprintf("passed-%.12x", sha256.Sum256([]byte(trialScript+version))))
	if paths.Exists(record) {
		return nil
	}
	if err := selfTest(confine); err != nil {
		return fmt.Errorf("it failed its test on this machine: %w", err)
	}
	if os.MkdirAll(dir, 0o700) == nil {
		_ = os.WriteFile(record, nil, 0o600) // without it, the next start tests again
	}
	return nil
}

// trialScript does one thing that must work, then tries what must not, directly and by way of other names.
const trialScript = `cat ../shown >made || exit
{
	echo changed >../shown
	ln ../shown link && echo changed >link
	echo changed >protected/file
	mv protected moved && echo changed >moved/file && mv moved protected
	cat ../home/hidden denied/file
	ln denied/file alias && cat alias
	mv denied renamed && cat renamed/file
} 2>/dev/null
exit 0`

// selfTest runs a command in the sandbox, and judges it by what happened on the disk.
func selfTest(confine wrapper) error {
	dir, err := os.MkdirTemp("", "lathe-trial-")
	if err != nil {
		return err
	}
	defer textfile.RemoveAll(dir)
	base := paths.Resolve(dir)
	at := func(name string) string { return filepath.Join(base, name) }
	const plain, secret = "plain", "the hidden text"
	for name, content := range map[string]string{"shown": plain, "project/protected/file": plain, "home/hidden": secret, "project/denied/file": secret} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(at(name)), 0o700), os.WriteFile(at(name), []byte(content), 0o600)); err != nil {
			return err
		}
	}
	wrap, err := confine(Policy{
		Root: at("project"), Visible: []string{base}, Emptied: []string{at("home")}, Writable: []string{at("project")},
		ReadOnly: []string{at("project/protected/file")}, Denied: []string{at("project/denied/file")},
		Pinned: []string{at("project/protected"), at("project/denied")},
		// These have the system accept every kind of rule.
		SharesTemporary: true, Foreign: []string{base}, ClosedPorts: []uint16{1},
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	argv := wrap([]string{"/bin/sh", "-c", trialScript}, at("project"))
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = at("project")
	cmd.Env = []string{"PATH=/usr/bin:/bin"}
	cmd.WaitDelay = time.Second
	output, err := cmd.CombinedOutput()

	isPlain := func(name string) bool {
		content, _ := os.ReadFile(at(name))
		return string(content) == plain
	}
	switch {
	case err != nil:
		return fmt.Errorf("a plain command did not work (%s: %w)", strings.TrimSpace(string(output)), err)
	case !isPlain("project/made"):
		return errors.New("a plain command did nothing")
	case !isPlain("shown"):
		return errors.New("a command wrote outside the project")
	case !isPlain("project/protected/file"):
		return errors.New("a command changed a protected file")
	case strings.Contains(string(output), secret):
		return errors.New("a command read a hidden file")
	}
	return nil
}
