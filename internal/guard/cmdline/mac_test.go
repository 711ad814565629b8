//go:build unix

package cmdline

import (
	"slices"
	"testing"
)

func TestAProgramIsKnownInAnyCaseWhereTheDiskIgnoresIt(t *testing.T) {
	defer func(was bool) { namesIgnoreCase = was }(namesIgnoreCase)
	namesIgnoreCase = true
	for _, line := range []string{"RM -rf x", "/BIN/Rm x", "SUDO RM x", "BASH -c 'RM x'"} {
		if !slices.ContainsFunc(Parse(line, "/project", "").Commands, func(c *Command) bool { return c.Name() == "rm" }) {
			t.Errorf("rm was not seen in %q", line)
		}
	}
}

// macOS has a program /usr/bin/cd.
func TestOnlyTheBuiltinChangesTheFolder(t *testing.T) {
	if dirs := Parse("/usr/bin/cd sub && cat .env", "/project", "").Commands[1].Dirs; !slices.Equal(dirs, []string{"/project"}) {
		t.Errorf("cat runs in %q", dirs)
	}
}

func TestBSDSedAlsoEditsWithACapitalI(t *testing.T) {
	line := Parse("sed -I '' s/a/b/ file", "/project", "")
	if uses := line.Commands[0].Usage().Uses; line.OnlyLooks() || !slices.Contains(uses, Use{"/project/file", Write}) {
		t.Errorf("it only looks: %v; its uses are %v", line.OnlyLooks(), uses)
	}
}

func TestWhatTheMacSandboxRefusesAsksFirst(t *testing.T) {
	for _, line := range []string{"open index.html", "osascript x", "pbcopy", "security find-identity", "swift build", "xcodebuild test"} {
		if needs := Parse(line, "/project", "").Commands[0].needsOnMac(); needs == "" {
			t.Errorf("%q needs nothing", line)
		}
	}
}
