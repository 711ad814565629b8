//go:build unix

package sandbox

import (
	"os"
	"slices"
	"strings"
	"testing"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, path, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(content), 0o600))
}

func newSandbox(t *testing.T) *Sandbox {
	s := New(t.TempDir())
	t.Cleanup(s.Close)
	return s
}

func redirected(t *testing.T, s *Sandbox, p Policy) (Policy, map[string]string) {
	t.Helper()
	folder, err := s.folder()
	check(t, err)
	p, err = p.redirect(folder)
	check(t, err)
	variables := map[string]string{}
	for _, variable := range p.Variables {
		name, value, _ := strings.Cut(variable, "=")
		variables[name] = value
	}
	return p, variables
}

func TestSettingsAreShownOnlyWithoutTheirSecrets(t *testing.T) {
	home := paths.Resolve(t.TempDir())
	put(t, home+"/dotfiles/git", "name")
	check(t, os.Symlink("dotfiles/git", home+"/.gitconfig"))
	put(t, home+"/.npmrc", "token")
	put(t, home+"/.gradle/gradle.properties", "password")
	p, variables := redirected(t, newSandbox(t), Policy{
		Scratch: []string{home + "/.gradle"}, Writable: []string{home + "/.gradle/caches"},
		Replaced: map[string][]byte{home + "/.gitconfig": []byte("name"), home + "/.npmrc": []byte("masked"), home + "/.gradle/gradle.properties": []byte("masked")},
	})
	if !slices.Contains(p.Visible, home+"/dotfiles/git") || !slices.Equal(p.Denied, []string{home + "/.gradle/gradle.properties", home + "/.npmrc"}) {
		t.Errorf("visible %q, denied %q", p.Visible, p.Denied)
	}
	gradle := variables["GRADLE_USER_HOME"]
	for _, path := range []string{variables["npm_config_userconfig"], gradle + "/gradle.properties"} {
		if content, err := os.ReadFile(path); string(content) != "masked" {
			t.Errorf("%s: %q, %v", path, content, err)
		}
	}
	if cache := paths.Resolve(gradle + "/caches"); cache != home+"/.gradle/caches" || !slices.Contains(p.Writable, gradle) {
		t.Errorf("the cache is %s, and %q are writable", cache, p.Writable)
	}
}

func TestACommandsLinkDoesNotLeadLatheOutOfAScratchFolder(t *testing.T) {
	s, home, outside := newSandbox(t), paths.Resolve(t.TempDir()), t.TempDir()
	put(t, outside+"/corepack", "the user's")
	p := Policy{Scratch: []string{home + "/.cache"}}
	_, variables := redirected(t, s, p)
	check(t, os.Symlink(outside, variables["XDG_CACHE_HOME"]+"/node"))
	p.Visible = []string{home + "/.cache/node/corepack"}
	redirected(t, s, p)
	if content, err := os.ReadFile(outside + "/corepack"); string(content) != "the user's" {
		t.Errorf("%q, %v", content, err)
	}
}
