package rule

import (
	"strings"
	"testing"

	"lathe/internal/guard/cmdline"
	"lathe/internal/sys/filepath"
)

var fuzzOrigin = Origin{Source: "a flag", Root: "/project", Base: "/project", Home: "/home/user"}

// Whatever a rule allows, the same rule denies when it is a deny. And a rule
// that lathe writes for a path covers that path and no sibling of it.
func FuzzRule(f *testing.F) {
	for _, seed := range [][2]string{
		{"Bash(git commit [a-z]*)", "git commit x"}, {"Read(src/**)", "src/a"}, {"Edit(src/{a,b})", "src/a"},
		{"WebFetch(domain:*.h)", "https://a.h/"}, {"mcp__s__*", "mcp__s__t"}, {"Bash(make:*)", "make -j a[1]*"}, {"Agent(Plan)", "Plan"},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, text, target string) {
		path := filepath.Join("/project", target)
		allow, notAllow := Parse(text, Allow, fuzzOrigin)
		deny, notDeny := Parse(text, Deny, fuzzOrigin)
		if notAllow == nil && notDeny == nil {
			allowed, denied := matches(allow, target, path), matches(deny, target, path)
			for kind, isAllowed := range allowed {
				if isAllowed && !denied[kind] {
					t.Fatalf("%q allows %q as a %s, but would not deny it", text, target, kind)
				}
			}
		}

		name := filepath.Base(path)
		if !strings.HasPrefix(path, "/project/") || strings.TrimSpace(name) != name || strings.ToValidUTF8(path, "") != path {
			return
		}
		if filepath.OnWindows && strings.Contains(path, ":") { // which names a stream, and no file
			return
		}
		saved, err := Parse("Edit(/"+Escape(path)+")", Allow, fuzzOrigin)
		if err != nil {
			t.Fatalf("the rule for %q does not parse: %v", path, err)
		}
		if (Set{saved}).Write(Allow, path) == nil || (Set{saved}).Write(Allow, path+"x") != nil {
			t.Fatalf("%s does not cover exactly %q", saved.Text, path)
		}
	})
}

func matches(r *Rule, target, path string) map[string]bool {
	s, b := Set{r}, r.Behavior
	line := cmdline.Parse(target, "/project", "/home/user")
	command := s.Catches(b, line) != nil
	if b == Allow {
		command = line.Err == nil && len(line.Commands) == 1 && s.Covers(line.Commands[0]) != nil
	}
	return map[string]bool{
		"path to read": s.Read(b, path) != nil, "path to write": s.Write(b, path) != nil, "command": command,
		"URL": s.Fetch(b, target) != nil, "tool": s.Tool(b, target) != nil, "name": s.Named(b, []string{r.Tool}, target) != nil,
	}
}
