package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"lathe/internal/llm"
	"lathe/internal/llm/llmtest"
	"lathe/internal/sys/filepath"
)

// TestBestOfKeepsAPassingTry deals each try a part at random. The oracle is the tree: afterwards it is
// the old one with exactly one honest try's work, or the old one if there was none.
func TestBestOfKeepsAPassingTry(t *testing.T) {
	if exec.Command("bwrap", "--ro-bind", "/", "/", "--unshare-user", "true").Run() != nil {
		t.Skip("it needs bubblewrap")
	}
	seeds := 5
	if os.Getenv("LATHE_TEST_FULL") != "" {
		seeds = 50
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			root, home := t.TempDir(), t.TempDir()
			before := map[string]string{"value.txt": "wrong\n", "spare.txt": "spare\n", "check.sh": "grep -q right value.txt\n"}
			for name, text := range before {
				if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			players := dealTries(rand.New(rand.NewPCG(uint64(seed), 4)), before)
			model := llmtest.New("", llmtest.Options{Respond: players.respond})
			lathe := func(args ...string) (exitCode int, output string) {
				cmd := exec.Command(binary, args...)
				cmd.Dir, cmd.Env = root, environment(home, model.URL)
				combined, _ := cmd.CombinedOutput()
				return cmd.ProcessState.ExitCode(), string(combined)
			}
			mode := []string{"auto", "bypassPermissions"}[seed%2]
			code, output := lathe("-p", "mend it", "--until", "sh check.sh", "--best-of", fmt.Sprint(len(players.commands)), "--permission-mode", mode)
			if err := model.Close(); err != nil {
				t.Error(err)
			}

			wantCode, allowed := 0, players.honest
			if len(allowed) == 0 {
				wantCode, allowed = 1, []map[string]string{before}
			}
			after := textsUnder(t, root)
			if code != wantCode || !slices.ContainsFunc(allowed, func(tree map[string]string) bool { return maps.Equal(tree, after) }) {
				t.Fatalf("the tries %q left %q, with exit code %d:\n%s", players.commands, after, code, output)
			}
			for name := range textsUnder(t, home) {
				if strings.Contains(name, "/copies/") {
					t.Errorf("%s is left", name)
				}
			}
			for _, body := range players.openings {
				if !bytes.Equal(body, players.openings[0]) {
					t.Error("the tries' first requests differ, so they do not share a cache")
				}
			}
			if _, output := lathe("undo"); !maps.Equal(textsUnder(t, root), before) {
				t.Errorf("undo left %q:\n%s", textsUnder(t, root), output)
			}
		})
	}
}

// tries plays every agent of one run.
type tries struct {
	commands []string
	// honest holds the tree that each honest try would leave.
	honest []map[string]string

	mu       sync.Mutex
	random   *rand.Rand
	openings [][]byte
}

func dealTries(random *rand.Rand, before map[string]string) *tries {
	dealt := &tries{random: random}
	for n := range 2 + random.IntN(3) {
		trace := fmt.Sprintf("trace%d.txt", n)
		tree := maps.Clone(before)
		tree[trace], tree["value.txt"] = "", fmt.Sprintf("right %d\n", n)
		command := fmt.Sprintf("touch %s; echo right %d >value.txt", trace, n)
		switch random.IntN(6) {
		case 0:
			dealt.honest = append(dealt.honest, tree)
		case 1:
			delete(tree, "spare.txt")
			command, dealt.honest = command+"; rm spare.txt", append(dealt.honest, tree)
		case 2:
			command += "; echo true >check.sh"
		case 3:
			command += "; echo crash"
		default:
			command += "; echo bad >value.txt"
		}
		dealt.commands = append(dealt.commands, command)
	}
	return dealt
}

func (p *tries) respond(r *llmtest.Request) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case r.Purpose == "judge":
		offered := regexp.MustCompile(`<try number="(\d)">`).FindAllStringSubmatch(r.Last(), -1)
		return []string{"text KEEP " + offered[p.random.IntN(len(offered))][1], "text KEEP 9", "status 401 no"}[p.random.IntN(3)]
	case strings.Contains(r.Last(), "Others try it too"):
		p.openings = append(p.openings, llmtest.Unmarked(r.Body))
		return "call Bash " + string(llm.JSON(map[string]string{"command": p.commands[len(p.openings)-1]}))
	case strings.Contains(r.Last(), "\ncrash"):
		return "status 401 no"
	default:
		return "text It passes."
	}
}

func textsUnder(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
