package sandbox

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/loopback"
	"lathe/internal/sys/paths"
	"lathe/internal/tool"
)

type platform struct {
	// older is what mktemp had made before the sandbox's first command. It is nil until then.
	older []string
}

const (
	sandboxExec = "/usr/bin/sandbox-exec"
	// ReplacesTemporary says that a confined command does not see the host's /tmp.
	ReplacesTemporary = false
	// TakesTerminal says that the wrapper makes the terminal of a Policy with Terminal the command's own.
	TakesTerminal = false
)

func (s *Sandbox) probe() error {
	build, err := unix.Sysctl("kern.osversion")
	if err != nil {
		return err
	}
	sample := Policy{Root: "/a", ReadOnly: []string{"/b"}, Denied: []string{"/c"}, SharesTemporary: true, ClosedPorts: []uint16{1}}
	return selfTestOnce(s.parent, build+strings.Join(seatbeltOptions(sample, "/d"), " "), s.wrapper)
}

// Wrapper returns the command line to put in front of a command that runs in dir.
func (s *Sandbox) Wrapper(p Policy) (func(argv []string, dir string) []string, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	return s.wrapper(p)
}

func (s *Sandbox) wrapper(p Policy) (func(argv []string, dir string) []string, error) {
	if p.Copy != "" {
		return nil, s.CanMount()
	}
	folder, err := s.folder()
	if err != nil {
		return nil, err
	}
	folder = paths.Resolve(folder)
	if attributes := p.gitAttributes(); attributes != nil {
		file, err := keep(filepath.Join(folder, "stand-ins"), attributes)
		if err != nil {
			return nil, err
		}
		setting := "GIT_CONFIG_PARAMETERS='core.attributesFile=" + strings.ReplaceAll(file, "'", `'\''`) + "'"
		p.Variables = append(slices.Clone(p.Variables), setting)
	}
	if p, err = p.redirect(folder); err != nil {
		return nil, err
	}
	if p.SharesTemporary {
		p.Foreign = slices.Concat(p.Foreign, s.madeByOthers())
	}
	temporary := cmp.Or(p.Temporary, filepath.Join(folder, "tmp"))
	argv := slices.Concat([]string{sandboxExec}, seatbeltOptions(p, temporary), []string{"--", "/usr/bin/env"})
	for _, name := range unreachable {
		argv = append(argv, "-u", name)
	}
	argv = slices.Concat(argv, temporaryVariables(temporary), p.Variables)
	return func(command []string, _ string) []string { return slices.Concat(argv, command) }, nil
}

// temporaryVariables bring to TMPDIR the programs that would ask the system for a folder instead.
// The JVM is also kept from its IPv6 spelling of 127.0.0.1, to which it could not connect.
func temporaryVariables(dir string) []string {
	java := os.Getenv("JAVA_TOOL_OPTIONS") + ` -Djava.net.preferIPv4Stack=true "-Djava.io.tmpdir=` + dir + `"`
	return []string{"TMPDIR=" + dir, "TMPPREFIX=" + dir + "/zsh", "CLANG_MODULE_CACHE_PATH=" + dir + "/clang", "JAVA_TOOL_OPTIONS=" + strings.TrimSpace(java)}
}

func (s *Sandbox) madeByOthers() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.older == nil {
		found, _ := filepath.Glob("/private/var/folders/*/*/T/tmp.*")
		s.older = append([]string{}, found...)
	}
	return s.older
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
