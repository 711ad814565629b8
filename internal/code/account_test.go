package code

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/systest"
)

// A form is one way in which a file can hold a name. In its text, TYPE and METHOD are the names that
// the home defines, and # is a number that keeps files apart.
type form struct {
	file, text string
	decoy      bool // it means something else by the names
}

// A home defines TYPE and its METHOD.
type home struct {
	form
	users []form
}

var homes = []home{
	{form{file: "src/lib/TYPE.ts", text: "export class TYPE {\n  METHOD() {}\n}\n"}, []form{
		{file: "src/a#.ts", text: "import { TYPE } from './lib/TYPE'\nnew TYPE().METHOD()\n"},
		{file: "src/a#.ts", text: "import { TYPE } from 'unknown-alias/lib/TYPE'\nnew TYPE().METHOD()\n"},
		{file: "src/a#.ts", text: "import {\n  TYPE as Other,\n} from '~lib'\nnew Other().METHOD()\n"},
		{file: "src/a#.js", text: "import { wrap } from 'left-pad'\nconst m = require('./lib/' + 'TYPE')\nwrap(m).METHOD()\n"},
		{file: "src/a#.vue", text: "<template><a @click=\"x.METHOD()\"/></template>\n<script setup>\nimport { TYPE } from '@/lib/TYPE'\nconst x = new TYPE()\n</script>\n"},
		{file: "src/a#.ts", text: "import { TYPE } from './lib/TYPE'\n// \x00\nnew TYPE().METHOD()\n"},
		{file: "src/a#.js", text: strings.Repeat("f();", 600) + "new TYPE().METHOD()"},
		{file: "src/a#.ts", text: "// TYPE has METHOD.\n", decoy: true},
		{file: "src/a#.ts", text: "class TYPE {\n  METHOD() {}\n}\nnew TYPE().METHOD()\n", decoy: true},
		{file: "src/a#.ts", text: "import * as lib from 'left-pad'\nlib.TYPE\nlib.METHOD()\n", decoy: true},
	}},
	{form{file: "app/TYPE.java", text: "package app;\npublic class TYPE {\n  public void METHOD() {}\n}\n"}, []form{
		{file: "app/A#.java", text: "package app;\nimport java.util.List;\nclass A# {\n  void f(List<TYPE> all) {\n    all.get(0).METHOD();\n  }\n}\n"},
		{file: "web/A#.java", text: "package web;\nclass A# {\n  void f() { Class.forName(\"app.TYPE\").getMethod(\"METHOD\"); }\n}\n"},
		{file: "web/A#.java", text: "package web;\nclass A# { ) ( {{ new app.TYPE ( . METHOD"},
		{file: "conf/a#.xml", text: "<bean class=\"app.TYPE\" init-method=\"METHOD\"/>\n"},
		{file: "web/A#.scala", text: "package web\nimport app._\nobject A# { new TYPE().METHOD() }\n"},
		{file: "web/A#.java", text: "package web;\n/**\n * Like TYPE.METHOD.\n */\nclass A# {}\n", decoy: true},
		{file: "web/A#.java", text: "package web;\nimport org.other.TYPE;\nclass A# { void f(TYPE x) { x.METHOD(); } }\n", decoy: true},
	}},
	{form{file: "tools/deep/TYPE.py", text: "class TYPE:\n    def METHOD(self): pass\n"}, []form{
		{file: "a#.py", text: "from tools.deep.TYPE import TYPE\nTYPE().METHOD()\n"},
		{file: "a#.py", text: "import sys\nsys.path.append('tools/deep')\nfrom TYPE import TYPE\nTYPE().METHOD()\n"},
		{file: "a#.py", text: "import importlib\nm = importlib.import_module('tools.deep.TYPE')\ngetattr(m, 'METHOD')\n"},
		{file: "a#.py", text: "from tools.deep.TYPE import TYPE\rTYPE().METHOD()\r"},
		{file: "a#.py", text: "def f(TYPE, METHOD):\n    return TYPE + METHOD\n", decoy: true},
	}},
	{form{file: "lib/TYPE.rb", text: "class TYPE\n  def METHOD; end\nend\n"}, []form{
		{file: "lib/a#.rb", text: "TYPE.new.METHOD\n"},
		{file: "lib/a#.rb", text: "Object.const_get(:TYPE).new.send(:METHOD)\n"},
		{file: "views/a#.erb", text: "<p><%= TYPE.new.METHOD %></p>\n"},
	}},
	{form{file: "TYPE.h", text: "struct TYPE {\n  void METHOD();\n};\n"}, []form{
		{file: "a#.cc", text: "#include \"TYPE.h\"\n#define RUN(x) TYPE().METHOD()\n"},
		{file: "a#.cc", text: "#include HEADER\nvoid f(TYPE *x) { x->METHOD(); }\n"},
		{file: "a#.m", text: "#import \"TYPE.h\"\nvoid f(TYPE *x) { x->METHOD(); }\n"},
	}},
	{form{file: "App/TYPE.cs", text: "namespace App;\npublic class TYPE\n{\n    public void METHOD()\n    {\n    }\n}\n"}, []form{
		{file: "Web/A#.cs", text: "using App;\nclass A# { void F() { new TYPE().METHOD(); } }\n"},
		{file: "Web/A#.cs", text: "class A# { void F() { new TYPE().METHOD(); } }\n"},
		{file: "Web/A#.razor", text: "@inject TYPE it\n<p>@it.METHOD()</p>\n"},
	}},
	{form{file: "TYPE.lua", text: "local TYPE = {}\nfunction TYPE.METHOD()\nend\nreturn TYPE\n"}, []form{
		{file: "a#.lua", text: "require('TYPE').METHOD()\n"},
	}},
}

// anywhere are the forms that any home may have.
var anywhere = []form{
	{file: "run#.sh", text: "tool --class TYPE --call METHOD\n"},
	{file: "conf#.yml", text: "handler: TYPE#METHOD\n"},
	{file: "notes#.md", text: "调用TYPE的METHOD方法\n"},
	{file: "wide#.groovy", text: "\xff\xfe" + strings.Join(strings.Split("TYPE.METHOD\n", ""), "\x00") + "\x00"},
}

// generate writes a project with one home, and returns the paths of its users and its decoys.
func generate(t *testing.T, random *rand.Rand, h home) (f fixture, typeName, method string, users, decoys []string) {
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	typeName = pick("Order", "HTTPCache", "Parsing", "X9") + pick("Store", "Rules", "V2")
	method = pick("save", "loadAll", "is_open", "go", "toURLs", "settle2")
	wide := func(word string) string { return strings.Join(strings.Split(word, ""), "\x00") }
	f = setUp(t, map[string]string{"package.json": `{"dependencies": {"left-pad": "1"}}`})
	write := func(fm form, n int) string {
		names := strings.NewReplacer("TYPE", typeName, "METHOD", method, wide("TYPE"), wide(typeName), wide("METHOD"), wide(method), "a#", fmt.Sprint("a", n), "A#", fmt.Sprint("A", n))
		file := strings.Replace(names.Replace(fm.file), "#", fmt.Sprint(n), 1)
		f.write(file, names.Replace(fm.text))
		return file
	}
	users = append(users, write(h.form, 0))
	for i, fm := range slices.Concat(h.users, anywhere) {
		switch {
		case random.IntN(4) == 0:
		case fm.decoy:
			decoys = append(decoys, write(fm, i))
		default:
			users = append(users, write(fm, i))
		}
	}
	return f, typeName, method, users, decoys
}

// holding is the oracle: the files in which a plain search finds a word.
func (f fixture) holding(word string) (files []string) {
	pattern := regexp.MustCompile(`\b` + word + `\b`)
	f.must(filepath.WalkDir(f.Root, func(file string, _ os.DirEntry, err error) error {
		if data, _ := os.ReadFile(file); pattern.MatchString(strings.ReplaceAll(string(data), "\x00", "")) {
			files = append(files, strings.TrimPrefix(file, f.Root+"/"))
		}
		return err
	}))
	return files
}

func TestEveryFileThatHoldsANameIsAccountedFor(t *testing.T) {
	for seed := range uint64(systest.Rounds(5) * len(homes)) {
		f, typeName, method, users, decoys := generate(t, rand.New(rand.NewPCG(seed, 18)), homes[int(seed)%len(homes)])
		own := users[0]
		for _, name := range []string{typeName, method} {
			answer := f.ask(Request{Op: Refs, Query: name, Path: own, Data: true})
			data, listed := answer.Data.(References), map[string]bool{own: true}
			for _, r := range data.References {
				listed[r.Path] = true
			}
			for _, m := range data.Unanalysed {
				listed[m.Path] = true
			}
			for _, file := range f.holding(name) {
				settled := slices.ContainsFunc(data.Unrelated, func(m Mention) bool { return m.Path == file })
				if decoy := slices.Contains(decoys, file); listed[file] == decoy || settled != decoy {
					t.Errorf("seed %d: %s in %s is listed: %v, and unrelated: %v", seed, name, file, listed[file], settled)
				} else if !decoy && file != own && !strings.Contains(answer.Text, file) {
					t.Errorf("seed %d: %s is not in\n%s", seed, file, answer.Text)
				}
			}
		}
		dependents := f.ask(Request{Op: Deps, Path: own, Reverse: true, Depth: 1}).Text
		evidence := f.ask(Request{Op: Evidence, Query: "can I delete " + own + "?"}).Text
		evidence, _, _ = strings.Cut(evidence, "## Code")
		for _, file := range users[1:] {
			if !strings.Contains(dependents, file) || !strings.Contains(evidence, file) {
				t.Errorf("seed %d: %s is missing from one of\n%s\n%s", seed, file, dependents, evidence)
			}
		}
	}
}

func TestAnAnswerSaysWhatItDidNotLookAt(t *testing.T) {
	f := setUp(t, map[string]string{
		".gitignore": "gen/\n", "gen/user.py": "lonely()\n", "secret.py": "lonely()\n", "a.py": "import sys\nfrom .gone import x\ndef lonely(): pass\n",
		"zeros.ts": "\x00\x00\x00export const stray = 1\n", "b.lua": "require('c')\n",
	})
	f.Hidden = func(abs string) bool { return strings.HasSuffix(abs, "secret.py") }
	const unseen = "Not looked at: what is ignored (gen/); 1 secret or denied file."
	for _, c := range []struct {
		Request
		want string
	}{
		{Request{Op: Refs, Query: "lonely"}, unseen},
		{Request{Op: Deps, Path: "a.py", Reverse: true}, "0 dependents\n" + unseen},
		{Request{Op: Search, Query: "zebra"}, unseen},
		{Request{Op: Evidence, Query: "who calls lonely()"}, unseen},
		{Request{Op: Search, Query: "stray"}, "zeros.ts:1 (minified, binary or too large)"},
		{Request{Op: Symbols, Query: "stray"}, "zeros.ts:1 (minified, binary or too large)"},
		{Request{Op: Deps, Path: "a.py"}, "a.py:2 (import not resolved) from .gone import x"},
		{Request{Op: Deps, Path: "b.lua"}, "b.lua (not parsed)"},
		{Request{Op: Deps, Cycles: true}, "0 cycles, 2 files not analysed"},
		{Request{Op: Evidence, Query: "what uses src/b2.lua or a.py?"}, "The project has no file or folder src/b2.lua.\n"},
		{Request{Op: Evidence, Query: "what uses gen/user.py?"}, "gen/user.py is not in the index"},
		{Request{Op: Evidence, Query: "what uses A.java?"}, "no file or folder A.java; the nearest: a.py"},
	} {
		if got := f.ask(c.Request).String(); !strings.Contains(got, c.want) || strings.Contains(got, "secret.py") {
			t.Errorf("%+v: want %q in\n%s", c.Request, c.want, got)
		}
	}
}

func TestImplementationsAndCallersThroughThem(t *testing.T) {
	for name, c := range map[string]struct {
		files                          map[string]string
		method, body, caller, innocent string
	}{
		"Java": {map[string]string{
			"Store.java": "interface Store { void save(); }", "Base.java": "abstract class Base implements Store { public void save() {} }",
			"Disk.java": "class Disk extends Base { public void save() {} }", "Page.java": "class Page { Store s; void f() { s.save(); } }",
			"Cloud.java": "class Cloud extends Base {}", "Sync.java": "class Sync { void f(Cloud c) { c.save(); } }",
		}, "Store.save", "Disk.java", "Page.java", "Sync.java"},
		"C#": {map[string]string{
			"Store.cs": "interface Store { int Size { get; } }", "Disk.cs": "class Disk : Store { public int Size => 1; }",
			"Page.cs": "class Page { int F(Store s) => s.Size; }", "Sync.cs": "class Sync { int F(Other o) => o.Size; }",
		}, "Store.Size", "Disk.cs", "Page.cs", "Sync.cs"},
		"Go": {map[string]string{
			"go.mod": "module m\n", "api/api.go": "package api\ntype Store interface {\n\tSave(a, b int) (n int, err error)\n}\ntype Saver interface{ Save() }\n",
			"disk/disk.go": "package disk\ntype Disk struct{}\nfunc (d *Disk) Save(a int, f func(int, int)) (int, error) { return 0, nil }\n",
			"page.go":      "package m\nimport \"m/api\"\nfunc f(s api.Store) { s.Save(1, 2) }\n", "sync.go": "package m\nimport \"m/api\"\nfunc g(s api.Saver) { s.Save() }\n",
		}, "Store.Save", "disk/disk.go", "page.go", "sync.go"},
		"Rust": {map[string]string{
			"Cargo.toml": "[package]\nname = \"m\"\n", "src/lib.rs": "mod api;\nmod disk;\nmod page;\nmod sync;\n", "src/api.rs": "pub trait Store { fn save(&self); }\npub trait Saver { fn save(&self); }\n",
			"src/disk.rs": "use crate::api::Store;\nstruct Disk;\nimpl Store for Disk { fn save(&self) {} }\n",
			"src/page.rs": "use crate::api::Store;\nfn f(s: &dyn Store) { s.save() }\n", "src/sync.rs": "use crate::api::Saver;\nfn f(s: &dyn Saver) { s.save() }\n",
		}, "Store.save", "src/disk.rs", "src/page.rs", "src/sync.rs"},
		"C": {map[string]string{
			"api.h": "void save(void);\nvoid load(void);\n", "disk.c": "#include \"api.h\"\nvoid save(void) {}\n",
			"page.c": "#include \"api.h\"\nvoid f(void) { save(); }\n", "sync.c": "#include \"api.h\"\nvoid g(void) { load(); }\n",
		}, "save", "disk.c", "page.c", "sync.c"},
	} {
		f := setUp(t, c.files)
		found := f.ask(Request{Op: Refs, Query: c.method, Data: true}).Data.(References).Implementations
		if !slices.ContainsFunc(found, func(d Definition) bool { return d.Path == c.body }) {
			t.Errorf("%s: %s is implemented by %v", name, c.method, found)
		}
		if owner, _, ok := strings.Cut(c.method, "."); ok && !strings.Contains(f.ask(Request{Op: Refs, Query: owner}).Text, " Disk\n") {
			t.Errorf("%s: %s is not implemented by Disk", name, owner)
		}
		text := f.ask(Request{Op: Deps, Path: c.body, Reverse: true, Depth: 1}).Text
		if !regexp.MustCompile(c.caller+`.*\(through `+c.method).MatchString(text) || strings.Contains(text, c.innocent) {
			t.Errorf("%s: got\n%s", name, text)
		}
	}
}

func TestAPrototypeIsAUseOfItsBody(t *testing.T) {
	f := setUp(t, map[string]string{"api.h": "void save(void);\n", "disk.c": "void save(void) {}\n"})
	if text := f.ask(Request{Op: Refs, Query: "save", Path: "disk.c"}).Text; !strings.Contains(text, "1 use:\napi.h\n") {
		t.Error(text)
	}
}
