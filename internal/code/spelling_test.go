package code

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestUsesUnderEverySpelling(t *testing.T) {
	for _, c := range []struct {
		query string
		files map[string]string
		uses  []string
	}{
		{"$fetch", map[string]string{"a.js": "export function $fetch() {}\n", "b.js": "import {$fetch} from './a'\n$fetch()\n"}, []string{"b.js:1", "b.js:2"}},
		{"users$", map[string]string{"a.ts": "class A {\n  users = []\n  users$ = 1\n  f() { this.users$ }\n  g() { this.users }\n}\n"}, []string{"a.ts:4"}},
		{"size", map[string]string{"a.php": "<?php class A {\n  public $size;\n  function f() { $this->size; }\n}\n"}, []string{"a.php:3"}},
		{"#load", map[string]string{"a.js": "class A {\n  #load() {}\n  load() { this.#load() }\n  f() { this.load() }\n}\n"}, []string{"a.js:3"}},
		{"A#save", map[string]string{"a.rb": "class A\n  def save; end\nend\nA.new.save\n"}, []string{"a.rb:4"}},
		{"name=", map[string]string{"a.rb": "class A\n  def name=(x); end\nend\na = A.new\na.name = 1\na.name ||= 2\n"}, []string{"a.rb:5", "a.rb:6"}},
		{"load", map[string]string{
			"a.ts": "export function load() {}\n", "b.ts": "export {load as fetchAll} from './a'\n",
			"c.ts": "import {fetchAll} from './b'\nexport {fetchAll as default}\n", "d.ts": "import run from './c'\nrun()\n",
			"e.ts": "import * as b from './b'\nb.fetchAll()\n", "other.ts": "function fetchAll() {}\nfetchAll()\n",
		}, []string{"b.ts:1", "c.ts:1", "c.ts:2", "d.ts:1", "d.ts:2", "e.ts:2"}},
		{"load", map[string]string{
			"p/a.py": "def load(): pass\n", "p/__init__.py": "from .a import load as fetch\n", "b.py": "import p\np.fetch()\n",
		}, []string{"b.py:2", "p/__init__.py:1"}},
	} {
		c.files["ballast.txt"] = ballast
		warm := setUp(t, c.files)
		for _, f := range []fixture{warm, warm.cold(time.Minute)} {
			data := f.ask(Request{Op: Refs, Query: c.query, Data: true}).Data.(References)
			var uses []string
			for _, r := range data.References {
				uses = append(uses, fmt.Sprintf("%s:%d", r.Path, r.Line))
			}
			if len(data.Definitions) != 1 || !slices.Equal(uses, c.uses) {
				t.Errorf("%s: %d definitions and the uses %v, want one and %v", c.query, len(data.Definitions), uses, c.uses)
			}
		}
	}
}

func TestMentionsThatAreNoPlainWord(t *testing.T) {
	f := setUp(t, map[string]string{
		"a.py": "def compute_total(): pass\n", "book.ipynb": `{"source": "x = 1\ncompute_total(3)\n"}`, "b.py": `exec("if x:\n\tcompute_total()")`,
		"user.rb": "class User\n  def nickname=(x); end\nend\n", "seed.rb": "User.new(nickname: 'a')\n",
	})
	for _, c := range [][2]string{{"compute_total", "book.ipynb:1"}, {"compute_total", "b.py:1"}, {"nickname=", "seed.rb:1"}} {
		if got := f.ask(Request{Op: Refs, Query: c[0]}).Text; !strings.Contains(got, c[1]) {
			t.Errorf("%s is not in\n%s", c[1], got)
		}
	}
	if got := f.ask(Request{Op: Refs, Query: "nickname="}).Summary; got != "1 definition, 0 uses, 1 file not analysed" {
		t.Errorf("got %q", got)
	}
}

func TestAnImportByPatternMayNeedAFile(t *testing.T) {
	for statement, may := range map[string]bool{
		"import.meta.glob('./pages/**/*.ts')":               true,
		"import.meta.glob<Page>(['./x/*', './**/*.ts'])":    true,
		"import.meta.glob('/src/pages/*/*.{js,ts}')":        true,
		"require.context('.', true, /\\.ts$/)":              true,
		"const f = x => import(`./pages/${x}.js`)":          true,
		"const f = x => import(/* lazy */ `@/pages/${x}`)":  true,
		"const page = require('./pages/' + a + '/' + b)":    true,
		"import.meta.glob(['./x/*.ts', '!./pages/**'])":     false,
		"import.meta.glob('./pages/**/*.md')":               false,
		"const f = x => import(`../pages/${x}.js`)":         false,
		"const f = x => import(`left-pad/pages/${x}`)":      false,
		"const f = x => import(`./pages/admin/${x}/index`)": false,
	} {
		warm := setUp(t, map[string]string{
			"package.json": `{"dependencies": {"left-pad": "1"}}`, "ballast.txt": ballast,
			"src/pages/shop/home.ts": "export default 1\n", "src/router.ts": statement + "\n",
		})
		for _, f := range []fixture{warm, warm.cold(time.Minute)} {
			got := f.ask(Request{Op: Deps, Path: "home.ts", Reverse: true}).String()
			if strings.Contains(got, "src/router.ts:1 (import not resolved)") != may {
				t.Errorf("%s: got\n%s", statement, got)
			}
		}
	}
}

func TestSeveralDefinitionsOnALine(t *testing.T) {
	f := setUp(t, map[string]string{
		"a.ts": "export function alpha() { return 1 } export function omega() { return 2 }\n" +
			"export function first() { return alpha() } export function second() { return 2 }\n" +
			"export function third() { return 'zebra' } export function fourth() { return 'okapi' }\n",
		"a.go": "package a\n\nvar Uno, Dos, Tres = 1, 2, 3\n", "ballast.txt": ballast,
	})
	for query, want := range map[string]string{"alpha": "a.ts:1-1 alpha", "omega": "a.ts:1-1 omega", "Dos": "a.go:3-3 Dos", "zebra": "a.ts:3-3 third", "okapi": "a.ts:3-3 fourth"} {
		if got := f.ask(Request{Op: Search, Query: query}).Text; !strings.HasPrefix(got, want) {
			t.Errorf("%s gave\n%s", query, got)
		}
	}
	if got := f.ask(Request{Op: Refs, Query: "alpha"}).Text; strings.Contains(got, "in second") {
		t.Errorf("a use is put in the wrong function:\n%s", got)
	}
}
