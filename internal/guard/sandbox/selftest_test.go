//go:build unix

package sandbox

import (
	"strings"
	"testing"
)

// realSandbox is this system's, with a change to each policy.
func realSandbox(t *testing.T, change func(*Policy)) wrapper {
	s := newSandbox(t)
	if err := s.Check(); err != nil {
		t.Skip(err)
	}
	return func(p Policy) (func([]string, string) []string, error) {
		p.Alone = true // on Linux, a shared network needs the lathe binary
		change(&p)
		return s.Wrapper(p)
	}
}

// replacedBy is a sandbox that runs another command, or with none the same one, unconfined.
func replacedBy(command ...string) wrapper {
	return func(Policy) (func([]string, string) []string, error) {
		return func(argv []string, _ string) []string {
			if command != nil {
				return command
			}
			return argv
		}, nil
	}
}

func wantFailure(t *testing.T, err error, why string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), why) {
		t.Errorf("got %v, want %q", err, why)
	}
}

func TestSelfTestRefusesStandIns(t *testing.T) {
	wantFailure(t, selfTest(replacedBy()), "wrote outside")
	wantFailure(t, selfTest(replacedBy("false")), "did not work")
	wantFailure(t, selfTest(replacedBy("true")), "did nothing")
}

func TestSelfTestFindsEachLeak(t *testing.T) {
	wantFailure(t, selfTest(realSandbox(t, func(p *Policy) { p.Writable = p.Visible })), "wrote outside")
	wantFailure(t, selfTest(realSandbox(t, func(p *Policy) { p.ReadOnly = nil })), "changed a protected file")
	wantFailure(t, selfTest(realSandbox(t, func(p *Policy) { p.Emptied = nil })), "read a hidden file")
	wantFailure(t, selfTest(realSandbox(t, func(p *Policy) { p.Denied = nil })), "read a hidden file")
}

func TestOnlyAPassIsRememberedAndOnlyForItsVersion(t *testing.T) {
	dir := t.TempDir()
	for range 2 {
		wantFailure(t, selfTestOnce(dir, "one", replacedBy()), "wrote outside")
	}
	check(t, selfTestOnce(dir, "one", realSandbox(t, func(*Policy) {})))
	check(t, selfTestOnce(dir, "one", nil))
	wantFailure(t, selfTestOnce(dir, "two", replacedBy()), "wrote outside")
}
