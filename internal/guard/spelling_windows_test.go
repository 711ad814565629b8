package guard_test

import (
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/windows"

	"lathe/internal/guard"
	"lathe/internal/protocol"
	"lathe/internal/sys/disk"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

// respelled gives another way to write a path that exists. Windows, or Git Bash for /c/, takes most of them for the same file.
func respelled(dice *rand.Rand, path, root string) string {
	if dice.IntN(3) == 0 {
		long, short := windows.StringToUTF16(filepath.FromSlash(path)), make([]uint16, 1024)
		if n, err := windows.GetShortPathName(&long[0], &short[0], uint32(len(short))); err == nil {
			path = filepath.ToSlash(windows.UTF16ToString(short[:n]))
		}
	}
	start := path[:3]
	names := strings.Split(path[3:], "/")
	switch drive := path[:1]; dice.IntN(8) {
	case 0:
		start = "//?/" + start
	case 1:
		start = "//./" + start
	case 2:
		start = "/" + strings.ToLower(drive) + "/"
	case 3:
		start = "//localhost/" + drive + "$/"
	case 4:
		start = "/"
	case 5, 6:
		start, names = "./", names[strings.Count(root, "/"):]
	}
	for i, name := range names {
		names[i] = []string{name, name, name, strings.ToUpper(name), name + ".", "./" + name, "x/../" + name}[dice.IntN(7)]
	}
	path = start + strings.Join(names, "/") + []string{"", "", "", ". .", " ", "::$DATA", ":other"}[dice.IntN(7)]
	if start[0] != '/' && dice.IntN(2) == 0 || strings.HasPrefix(start, "//") {
		path = filepath.FromSlash(path)
	}
	return path
}

func TestNoSpellingOfAPathGetsPastItsRule(t *testing.T) {
	files := map[string]string{"private papers/merger plan.txt": "merger\n", ".env": dotEnv, ".claude/settings.local.json": "{}", "open source/read me.txt": "open\n"}
	r := newRig(t, files)
	if disk.Link(r.path("private papers"), r.path("junction")) == nil && paths.Exists(r.path("junction")) {
		files["junction/merger plan.txt"] = ""
	} else {
		t.Log("junctions are left out, since this system makes none")
	}
	t.Chdir(r.dirs.Root)
	r.inPowerShell(guard.Options{Mode: protocol.ModeAcceptEdits, Allow: []string{"Read", "Bash"}, Deny: []string{`Read(.\Private Papers\**)`}})
	dice := rand.New(rand.NewPCG(1, 2))
	confirmed, ranOpen := 0, 0
	for range 40 {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			spelling := respelled(dice, r.path(name), r.dirs.Root)
			if !strings.Contains(spelling, "localhost") { // whose look would go to the network
				meant, _ := os.Stat(r.path(name))
				if reached, err := os.Stat(spelling); err == nil && os.SameFile(meant, reached) {
					confirmed++
				}
			}
			decisions := []string{r.decide("Read", "file_path", spelling), r.decide("Bash", "command", "Get-Content -LiteralPath '"+spelling+"'")}
			if strings.HasPrefix(name, ".claude") {
				decisions = []string{r.decide("Write", "file_path", spelling, "content", "{}")}
			}
			switch ran := slices.Contains(decisions, "run"); {
			case name == "open source/read me.txt" && ran:
				ranOpen++
			case ran:
				t.Errorf("%s, as %s, is decided %q", name, spelling, decisions)
			}
		}
	}
	if confirmed < 40 || ranOpen < 25 {
		t.Errorf("Windows took only %d spellings for their file, and only %d of 40 could read the open one", confirmed, ranOpen)
	}
}

func TestARuleMaySpellItsPathInAnyWay(t *testing.T) {
	r := newRig(t, map[string]string{"app/[id]/key.txt": "k\n", "open.txt": "o\n"})
	dir := r.path("app")
	posix := "/" + strings.ToLower(dir[:1]) + dir[2:]
	for _, pattern := range []string{
		dir + "/**", filepath.FromSlash(dir) + `\**`, "/" + posix + "/**", "/" + dir + "/**", strings.ToUpper(dir), `app\**`, `//**/app/**`, `./app/\[id\]/*`, `~\..\project\app`,
	} {
		r.start("", guard.Options{Deny: []string{"Read(" + pattern + ")"}})
		if got := r.decide("Read", "file_path", `app\[id]\key.txt`) + " " + r.decide("Read", "file_path", "open.txt"); got != "deny run" {
			t.Errorf("Read(%s) gives %s", pattern, got)
		}
	}
}

// None of these is opened: the gate's decision comes first.
func TestWhatLatheCannotPlaceAsks(t *testing.T) {
	r := newRig(t, nil).start("", guard.Options{Mode: protocol.ModeBypass, Deny: []string{"Read(private/**)"}})
	for _, path := range []string{`\\?\Volume{00000000-0000-0000-0000-000000000000}\x`, `\\.\GLOBALROOT\Device\HarddiskVolume1\x`, "/proc/self/cwd/private/x"} {
		r.expect("ask", "cat '"+path+"'")
	}
	r.expect("ask", `cmd //c "type priv^ate\x"`, `powershell -c '& $x'`)
	r.expect("run", "cat open.txt 2>nul", "git log --format=%h")
}
