package code

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"lathe/internal/code/embed"
	"lathe/internal/code/pack"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/systest"
)

type fixture struct {
	*testing.T
	*Project
}

func setUp(t *testing.T, files map[string]string) fixture {
	t.Helper()
	systest.SetHome(t, t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	root, err := filepath.EvalSymlinks(t.TempDir())
	f := fixture{t, Open(Options{Root: root, Cache: t.TempDir()})}
	f.must(err)
	t.Cleanup(f.Close)
	for name, text := range files {
		f.write(name, text)
	}
	return f
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) write(name, text string) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Dir(filepath.Join(f.Root, name)), 0o755))
	f.must(os.WriteFile(filepath.Join(f.Root, name), []byte(text), 0o644))
}

func (f fixture) ask(r Request) Answer {
	f.Helper()
	a, err := f.Ask(f.Context(), r)
	f.must(err)
	return a
}

func (f fixture) search(query string) []Hit {
	return f.ask(Request{Op: Search, Query: query}).Data.([]Hit)
}

// another is the same project as a second process would open it.
func (f fixture) another() fixture { return fixture{f.T, Open(f.Options)} }

func (f fixture) segments() []string {
	names, _ := filepath.Glob(filepath.Join(f.Cache, "*.seg"))
	return names
}

// everything asks each kind of question.
func (f fixture) everything() string {
	var all []any
	for _, r := range []Request{{Op: Search, Query: "handle word3 step2", Limit: 30}, {Op: Deps}, {Op: Symbols}, {Op: Refs, Query: "step1"}, {Op: Map, Tokens: 500}} {
		r.Data = true
		all = append(all, f.ask(r).Data)
	}
	text, _ := json.Marshal(all)
	return string(text)
}

func module(random *rand.Rand) string {
	n := func() int { return random.IntN(8) }
	return fmt.Sprintf("from m%d import step%d\n\ndef step%d():\n    '''handle word%d'''\n    return step%d()\n", n(), n(), n(), n(), n())
}

func modules(random *rand.Rand, n int) map[string]string {
	files := map[string]string{}
	for i := range n {
		files[fmt.Sprintf("m%d.py", i)] = module(random)
	}
	return files
}

func TestAnEditedIndexEqualsANewOne(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	f := setUp(t, modules(random, 8))
	for range systest.Rounds(60) {
		switch name := fmt.Sprintf("m%d.py", random.IntN(8)); random.IntN(5) {
		case 0:
			_ = os.Remove(filepath.Join(f.Root, name))
		case 1:
			_ = os.Rename(filepath.Join(f.Root, name), filepath.Join(f.Root, fmt.Sprintf("m%d.py", random.IntN(8))))
		default:
			f.write(name, module(random)) // the same size, and within the same tick
		}
		fresh := fixture{t, Open(Options{Root: f.Root, Cache: t.TempDir()})}
		if got, want := f.everything(), fresh.everything(); got != want {
			t.Fatalf("got\n%s\nwant\n%s", got, want)
		}
	}
	if n := len(f.segments()); n > 2 {
		t.Errorf("%d segments are left", n)
	}
}

func TestOnlyChangedBytesAreParsed(t *testing.T) {
	f := setUp(t, map[string]string{"a.py": "def aaa(): pass\n", "b.py": "def bbb(): pass\n"})
	parsed := func(want int) {
		t.Helper()
		if stats, err := f.another().Index(t.Context()); err != nil || stats.Parsed != want || stats.Files != 2 {
			t.Fatalf("got %+v, %v; want %d parsed", stats, err, want)
		}
	}
	parsed(2)
	parsed(0)
	info, err := os.Stat(f.Root + "/a.py")
	f.must(err)
	f.write("a.py", "def zzz(): pass\n")
	f.must(os.Chtimes(f.Root+"/a.py", info.ModTime(), info.ModTime()))
	f.write("b.py", "def bbb(): pass\n")
	parsed(1)
	if len(f.search("zzz")) != 1 || len(f.search("aaa")) != 0 {
		t.Error("the edit was missed")
	}
}

func TestDamageIsRepaired(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	f := setUp(t, modules(random, 8))
	time.Sleep(50 * time.Millisecond) // so that the rows are trusted
	want := f.everything()
	for i := range systest.Rounds(150) {
		name := f.segments()[0]
		data, err := os.ReadFile(name)
		f.must(err)
		switch at := random.IntN(len(data)); i % 3 {
		case 0:
			data = data[:at]
		case 1:
			data[at] ^= 1 << random.IntN(8)
		default:
			clear(data[at:min(at+200, len(data))])
		}
		f.must(os.WriteFile(name, data, 0o600))
		if got := f.another().everything(); got != want {
			t.Fatalf("damage %d: got\n%s\nwant\n%s", i, got, want)
		}
		_, err = f.another().Index(t.Context())
		f.must(err)
	}
}

func TestSeveralProcessesShareAnIndex(t *testing.T) {
	f := setUp(t, modules(rand.New(rand.NewPCG(1, 1)), 40))
	var group sync.WaitGroup
	for worker := range 6 {
		group.Go(func() {
			for round := range systest.Rounds(15) {
				name := fmt.Sprintf("own%d_%d", worker, round)
				f.write(fmt.Sprintf("own%d.py", worker), "def "+name+"(): pass\n")
				if a, err := f.another().Ask(t.Context(), Request{Op: Symbols, Query: name}); err != nil || !strings.Contains(a.Text, name) {
					t.Errorf("%s: got %q, %v", name, a.Text, err)
				}
			}
		})
	}
	group.Wait()
}

func TestWhatStaysOut(t *testing.T) {
	f := setUp(t, map[string]string{
		".gitignore": "ignored.py\n", "ignored.py": "needle = 1", "blob.py": "needle\x00", "app.min.js": "needle",
		"packed.js": strings.Repeat("needle();", 500), "node_modules/x/i.js": "needle", "denied.py": "def needle(): pass",
		"user.py": "from denied import needle\nneedle()\n", "utf16.txt": "\xff\xfen\x00e\x00e\x00d\x00l\x00e\x00",
	})
	if systest.HasSymlinks(t) {
		systest.Symlink(t, "user.py", f.Root+"/link.py")
	}
	f.search("needle") // indexed before the rule came
	f.Hidden = func(abs string) bool { return strings.HasSuffix(abs, "denied.py") }
	f = f.another()
	if hits := f.search("needle"); len(hits) != 2 || hits[0].Path != "user.py" || hits[1].Path != "utf16.txt" {
		t.Errorf("got %+v", hits)
	}
	for _, op := range []Op{Symbols, Refs, Deps, Map, Pack, Evidence} {
		if a := f.ask(Request{Op: op, Query: "needle"}); strings.Contains(fmt.Sprint(a.Text, a.Data), "denied.py") {
			t.Errorf("%s shows it: %v", op, a)
		}
	}
	if names, err := f.Names(t.Context()); err != nil || len(names) != 3 {
		t.Errorf("got %v, %v", names, err)
	}
}

func TestAnUnwritableCacheStillAnswers(t *testing.T) {
	f := setUp(t, map[string]string{"a.py": "def found(): pass\n"})
	f.Cache = f.Root + "/a.py/cache"
	if _, err := f.Index(t.Context()); err == nil || len(f.search("found")) != 1 {
		t.Errorf("got %v and %v", err, f.search("found"))
	}
}

func TestAHomeFolderHitsTheLimit(t *testing.T) {
	systest.SkipOnWindows(t, "it makes 10,000 links to one file, and Windows allows 1,023")
	f := setUp(t, map[string]string{"0": ""})
	systest.SetHome(t, f.Root)
	for i := range 10_000 {
		f.must(os.Link(f.Root+"/0", fmt.Sprint(f.Root, "/", i+1)))
	}
	if _, err := f.Index(t.Context()); err == nil || !strings.Contains(err.Error(), "more than 10000 files") {
		t.Errorf("got %v", err)
	}
}

func TestRanking(t *testing.T) {
	f := setUp(t, map[string]string{
		"auth/session.py":       "class SessionStore:\n    def expire(self):\n        '''Drop stale logins.'''\n        pass\n\n    def load(self):\n        raise KeyError\n",
		"auth/views.py":         "from auth.session import SessionStore\n\ndef index():\n    SessionStore().expire()\n    SessionStore().load()\n",
		"tests/test_session.py": "def test_expire_stale_logins():\n    SessionStore().expire()\n",
		"pay.go":                "package pay\n\n// 校验用户的支付密码\nfunc Verify() {}\n\n// 记录日志\nfunc Log() {}\n",
		"stats.rs":              "/// Detects outliers.\nfn scores() {}\n\nmod tests {\n    fn detect_outliers() { scores(); }\n}\n",
		"notes.md":              "# Intro\nHello.\n\n# Deploying\nUse the zeppelin.\n",
	})
	for query, want := range map[string]string{
		"SessionStore": "auth/session.py:1-7", "session_store": "auth/session.py:1-7", "where are stale logins dropped?": "auth/session.py:2-4",
		"SessionStore.load": "auth/session.py:6-7", "test for stale logins": "tests/test_session.py:1-2",
		"支付密码在哪里校验": "pay.go:3-4", "zeppelin": "notes.md:4-5", "where are outliers detected": "stats.rs:1-2",
		"Crash\nTraceback:\n  File \"/srv/app/auth/session.py\", line 7, in load\nKeyError": "auth/session.py:6-7",
	} {
		if h := f.search(query)[0]; fmt.Sprintf("%s:%d-%d", h.Path, h.StartLine, h.EndLine) != want {
			t.Errorf("%q: got %+v, want %s", query, h, want)
		}
	}
	for prompt, want := range map[string]bool{"why does SessionStore lose logins?": true, "thanks, that is all": false, "write a poem about the sea at night": false} {
		if hint := f.hint(prompt); hint != "" != want {
			t.Errorf("%q: got the hint %q", prompt, hint)
		}
	}
}

func TestBudgetsHold(t *testing.T) {
	files := modules(rand.New(rand.NewPCG(2, 2)), 60)
	files["big.py"] = "def step1():\n" + strings.Repeat("    handle('很长的一行文字')\n", 400)
	f := setUp(t, files)
	for _, op := range []Op{Search, Symbols, Refs, Deps, Map, Pack, Evidence} {
		for _, tokens := range []int{1, 30, 100, 150, 400, 3000} {
			text := f.ask(Request{Op: op, Query: "step1", Tokens: tokens}).Text
			if pack.Tokens(text) > tokens || tokens == 150 && !strings.Contains(strings.ToLower(text), "left out") {
				t.Errorf("%s in %d tokens:\n%s", op, tokens, text)
			}
		}
	}
}

func TestVectorsFindWhatWordsDoNot(t *testing.T) {
	f := setUp(t, map[string]string{"a.py": "def automobile(): pass\n", "b.py": "def banana(): pass\n"})
	const head = `{"embeddings":{"dtype":"I8","shape":[3,2],"data_offsets":[0,6]}}`
	folder := t.TempDir()
	f.must(os.WriteFile(folder+"/tokenizer.json", []byte(`{"model":{"type":"WordPiece","vocab":{"car":0,"automobile":1,"banana":2}}}`), 0o600))
	f.must(os.WriteFile(folder+"/model.safetensors", []byte(string(rune(len(head)))+"\x00\x00\x00\x00\x00\x00\x00"+head+"\x09\x00\x08\x01\x00\x09"), 0o600))
	model, err := embed.Install(t.Context(), nil, folder, t.TempDir(), nil)
	f.must(err)
	before := f.search("car")
	f.must(f.another().UseModel(model))
	during := f.search("car")
	f.must(f.DropModel())
	if len(before) != 0 || len(during) != 1 || during[0].Symbol != "automobile" || len(f.search("car")) != 0 {
		t.Errorf("got %v, then %v, then %v", before, during, f.search("car"))
	}
}

func TestAVeryLongLineIsCutAroundTheMatch(t *testing.T) {
	filler := strings.Repeat("word ", 100_000)
	text := setUp(t, map[string]string{"a.txt": filler + "needle " + filler}).ask(Request{Op: Search, Query: "needle"}).Text
	if len(text) > 500 || !strings.Contains(text, "needle") || strings.Count(text, "…") != 2 {
		t.Errorf("got %.600q", text)
	}
}

func TestALongBestHitShowsWhatMatches(t *testing.T) {
	filler := strings.Repeat("    total = total + step\n", 150)
	files := map[string]string{"parse.py": "def parse_flag():\n" + filler + "    split_at_equals(shorthand)\n" + filler + "    raise Oops\n" + filler}
	for i := range 9 {
		files[fmt.Sprintf("weak%d.py", i)] = "def other():\n    return flag\n"
	}
	f := setUp(t, files)
	for query, want := range map[string]string{
		"parse shorthand flag at equals": "152\t    split_at_equals", `File "parse.py", line 303, in parse_flag`: "303\t    raise", "parse_flag": "\n2\t    total",
	} {
		text := f.ask(Request{Op: Search, Query: query, Tokens: 900}).Text
		if best, _, _ := strings.Cut(text, "\n\n"); !strings.Contains(best, want) || !strings.Contains(best, "def parse_flag") || pack.Tokens(best) < 500 {
			t.Errorf("%s:\n%s", query, text)
		}
	}
}

func TestAHintChecksOnlyWhatItNames(t *testing.T) {
	const source = "class SessionStore: pass\n"
	f := setUp(t, map[string]string{"same.py": source, "moved.py": source, "gone.py": source, "ignored.py": source})
	f.search("SessionStore")
	f.write("moved.py", "\n\n"+source)
	f.write(".gitignore", "ignored.py\n")
	f.must(os.Remove(f.Root + "/gone.py"))
	f.Progress = func(int, int) { t.Error("the hint indexed a file") }
	if hint := f.another().hint("SessionStore"); hint != "moved.py\nsame.py:1-1 SessionStore\n" {
		t.Errorf("got %q", hint)
	}
}

func TestALargeGraphIsTheSameOnAnyNumberOfProcessors(t *testing.T) {
	files := map[string]string{"go.mod": "module m\n"}
	for i := range 600 {
		files[fmt.Sprintf("p%d/f%d.go", i%20, i)] = fmt.Sprintf("package p%d\nimport q \"m/p%d\"\nfunc F%d() { q.F%d() }\n", i%20, (i+1)%20, i, (i+1)%600)
	}
	f := setUp(t, files)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for _, reverse := range []bool{false, true} {
		runtime.GOMAXPROCS(1)
		want := f.ask(Request{Op: Deps, Reverse: reverse, Data: true}).Data.(Dependencies)
		runtime.GOMAXPROCS(4)
		if got := f.ask(Request{Op: Deps, Reverse: reverse, Data: true}).Data; len(want.Edges) != 600 || len(want.Cycles) != 1 || !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestAMapShowsANamespaceOnlyWithWhatItHolds(t *testing.T) {
	files := map[string]string{}
	for i := range 30 {
		files[fmt.Sprintf("f%d.h", i)] = fmt.Sprintf("namespace db {\nint open%d();\n}\n", i)
	}
	if text := setUp(t, files).ask(Request{Op: Map, Tokens: 200}).Text; !strings.Contains(text, "open") || strings.Count(text, "namespace") != strings.Count(text, "open") {
		t.Error(text)
	}
}

func TestAHintQuotesNoSource(t *testing.T) {
	f := setUp(t, map[string]string{"db.py": "def open_db(password='hunter22'): pass\n", "db.md": "# open_db:hunter22\n"})
	f.search("open_db")
	if hint := f.hint("open_db"); !strings.Contains(hint, "db.py:1-1 open_db") || strings.Contains(hint, "hunter22") {
		t.Errorf("got %q", hint)
	}
}

func TestEvidenceFollowsDependentsUntilThereAreMany(t *testing.T) {
	files := map[string]string{"core.py": "x = 1\n", "mid.py": "import core\n", "top.py": "import mid\n"}
	if text := setUp(t, files).ask(Request{Op: Evidence, Query: "who needs core.py"}).Text; !strings.Contains(text, "top.py (through mid.py)") {
		t.Error(text)
	}
	for i := range 30 {
		files[fmt.Sprintf("user%d.py", i)] = "import core\n"
	}
	if text := setUp(t, files).ask(Request{Op: Evidence, Query: "who needs core.py"}).Text; !strings.Contains(text, "Dependents further away are left out") {
		t.Error(text)
	}
}

func TestStoredLinksEqualFreshOnes(t *testing.T) {
	const n = 300
	random := rand.New(rand.NewPCG(9, 9))
	source := func(i, name int) string {
		return fmt.Sprintf("%simport { f%d } from '@/m%d'\nexport * from './m%d'\nexport function f%d() { return f%[2]d() }\n",
			strings.Repeat("\n", random.IntN(3)), (i+1)%n, (i+1)%n, i/2, name)
	}
	files := map[string]string{".gitignore": "tsconfig.json\n"}
	for i := range n {
		files[fmt.Sprintf("src/m%d.ts", i)] = source(i, i)
	}
	f := setUp(t, files)
	answers := func(f fixture) string {
		return f.ask(Request{Op: Deps, Depth: 1}).String() + f.ask(Request{Op: Deps, Cycles: true}).String() + f.ask(Request{Op: Map, Tokens: 900}).Text
	}
	for round := range 5 * systest.Rounds(3) {
		i := random.IntN(n)
		switch name := fmt.Sprintf("src/m%d.ts", i); round % 5 {
		case 0: // a build file that the index does not hold
			f.write("tsconfig.json", fmt.Sprintf(`{"compilerOptions": {"paths": {"@/*": ["%s/*"]}}}`, []string{"src", "lib"}[round%2]))
		case 1: // the same shape, on other lines
			f.write(name, "\n\n\n"+source(i, i))
		case 2:
			f.write(name, source(random.IntN(n), random.IntN(n)))
		case 3:
			_ = os.Remove(filepath.Join(f.Root, name))
		default:
			f.Hidden = func(abs string) bool { return strings.HasSuffix(abs, name) }
			f = f.another()
		}
		got := answers(f)
		notes, _ := filepath.Glob(filepath.Join(f.Cache, "*.note"))
		for _, note := range notes {
			f.must(os.Rename(note, note+".away"))
		}
		if want := answers(f.another()); got != want || len(notes) != 2 {
			t.Fatalf("round %d, with %d notes: got\n%s\nwant\n%s", round, len(notes), got, want)
		}
	}
}
