package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/loopback"
	"lathe/internal/tool"
)

type platform struct{}

const (
	sandboxExec = "/usr/bin/sandbox-exec"
	// ReplacesTemporary says that a confined command does not see the host's /tmp.
	ReplacesTemporary = false
	// TakesTerminal says that the wrapper makes the terminal of a Policy with Terminal the command's own.
	TakesTerminal = false
)

// preamble allows what ordinary programs need and denies the rest. The last
// rule that matches wins. There is no private network here, so loopback is the host's.
const preamble = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read ipc-posix* pseudo-tty file-read* file-ioctl user-preference-read)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.opendirectoryd.membership"
  "com.apple.system.logger" "com.apple.logd" "com.apple.system.notification_center" "com.apple.bsd.dirhelper"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
(allow file-write* (literal "/dev/null" "/dev/zero" "/dev/ptmx" "/dev/dtracehelper") (subpath "/dev/fd"))
`

func (s *Sandbox) probe() error {
	if out, err := exec.Command(sandboxExec, "-p", preamble, "/usr/bin/true").CombinedOutput(); err != nil {
		return fmt.Errorf("sandbox-exec does not work here (%s: %w); it cannot run inside another sandbox", strings.TrimSpace(string(out)), err)
	}
	return nil
}

// Wrapper returns the command line to put in front of a command that runs in dir.
func (s *Sandbox) Wrapper(p Policy) (func(argv []string, dir string) []string, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	if p.Copy != "" {
		return nil, s.CanMount()
	}
	// Paths go in as parameters, so that no name can be read as part of the profile.
	argv, profile := []string{sandboxExec}, preamble
	add := func(rule, filter string, paths ...string) {
		for _, path := range paths {
			name := fmt.Sprint("P", len(argv))
			argv = append(argv, "-D", name+"="+path)
			profile += fmt.Sprintf("(%s (%s (param %q)))\n", rule, filter, name)
		}
	}
	temporary, err := filepath.EvalSymlinks(os.TempDir())
	if err != nil {
		return nil, err
	}
	add("deny file-read-data", "subpath", p.Emptied...)
	add("allow file-read-data", "subpath", slices.Concat(p.Visible, p.Writable)...)
	add("allow file-write*", "subpath", temporary, "/private/tmp")
	add("deny file-write*", "subpath", p.Root)
	add("allow file-write*", "subpath", p.Writable...)
	add("deny file-write*", "subpath", p.ReadOnly...)
	add("deny file-write-unlink", "literal", p.Pinned...)
	add("deny file-read-data file-write*", "subpath", slices.AppendSeq(slices.Clone(p.Denied), maps.Keys(p.Replaced))...)
	argv = append(argv, "-p", profile, "/usr/bin/env")
	for _, name := range unreachable {
		argv = append(argv, "-u", name)
	}
	argv = slices.Concat(argv, []string{"TMPDIR=" + temporary}, p.Variables)
	for path, content := range p.Replaced { // nothing can be mounted here, but git can be told where its settings are
		if filepath.Base(path) == ".gitconfig" {
			file, err := keep(temporary, content)
			if err != nil {
				return nil, err
			}
			argv = append(argv, "GIT_CONFIG_GLOBAL="+file)
		}
	}
	return func(command []string, _ string) []string { return slices.Concat(argv, command) }, nil
}

// Mounted would put a copy in the project's place, which macOS cannot do.
func (s *Sandbox) Mounted(*tool.Workspace) (func(argv []string, dir string) []string, error) {
	return nil, s.CanMount()
}

// CanMount says why a copy cannot be mounted in the project's place.
func (s *Sandbox) CanMount() error {
	return errors.New("macOS cannot mount a copy in the project's place")
}

// Network gives the one that the sandbox's commands share. Here it is the host's.
func (s *Sandbox) Network() (inside *loopback.Network, private bool) { return loopback.Host(), false }

func (s *Sandbox) release() {}
