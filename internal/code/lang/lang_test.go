package lang

import (
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"lathe/internal/code/syntax"
)

// Each sample has a Store whose save has the doc comment "Saves it." and calls db.put.
var samples = []struct{ file, text, symbols, signature, calls string }{
	{"a.go", "package a\n\ntype Store struct{ db *DB }\n\n// Saves it.\nfunc (s *Store) save(k string) error {\n\tc := open()\n\tc.flush()\n\treturn s.db.put(k)\n}\n\nconst Max = 1\n",
		"struct Store, field Store.db, method Store.save, constant Max", "func (s *Store) save(k string) error", "open open.flush Store.db.put"},
	{"a.py", "class Store(Base):\n    def __init__(self):\n        self.db = DB()\n\n    @timed\n    def save(self, k: Key):\n        \"\"\"Saves it.\n\n        More.\"\"\"\n        k.check()\n        self.db.put(k)\n\nMAX = 1\n",
		"class Store, method Store.__init__, field Store.db, method Store.save, constant MAX", "def save(self, k: Key)", "DB Key.check Store.db.put"},
	{"a.ts", "export class Store {\n  constructor(private db: DB) {}\n  /** Saves it. */\n  async save(k: Key): Promise<void> {\n    this.db.put(k)\n  }\n}\nexport const make = () => new Store()\ninterface I { x: number }\n",
		"class Store, method Store.constructor, field Store.db, method Store.save, function make, interface I, field I.x", "async save(k: Key): Promise<void>", "Store.db.put Store"},
	{"a.jsx", "function Store() {}\n// Saves it.\nStore.prototype.save = function (k) {\n  this.db.put(k)\n  return <View />\n}\n",
		"function Store, method Store.save", "Store.prototype.save = function (k)", "Store.db.put View"},
	{"A.java", "class Store {\n  private DB db;\n  /**\n   * Saves it.\n   * @param k key\n   */\n  @Override\n  public void save(Key k) {\n    db.put(k);\n    var c = new C();\n    c.go();\n  }\n  enum E { X }\n}\n",
		"class Store, field Store.db, method Store.save, enum Store.E, field Store.E.X", "public void save(Key k)", "db.put C C.go"},
	{"a.kt", "class Store(val db: DB) {\n    /** Saves it. */\n    fun save(k: Key): Int {\n        return db.put(k)\n    }\n}\ninterface I\n",
		"class Store, field Store.db, method Store.save, interface I", "fun save(k: Key): Int", "db.put"},
	{"a.rs", "struct Store { db: Db }\nimpl Store {\n    /// Saves it.\n    #[inline]\n    pub fn save(&self, k: Key) -> bool {\n        assert!(ok(k));\n        self.db.put(k)\n    }\n}\n",
		"struct Store, field Store.db, method Store.save", "pub fn save(&self, k: Key) -> bool", "assert ok Store.db.put"},
	{"a.c", "typedef struct { DB *db; } Store;\n#define MAX 1\n/* Saves it. */\nAPI_CALL int save(Store *s)\n{\n  return s->db->put(1);\n}\n",
		"struct Store, field Store.db, constant MAX, function save", "API_CALL int save(Store *s)", "Store.db.put"},
	{"a.hpp", "BEGIN_NAMESPACE\nclass EXPORT Store : public Base {\n  DB db;\n};\n// Saves it.\nbool Store::save(Key k) const {\n  return db.put(k);\n}\n",
		"class Store, field Store.db, method Store.save", "bool Store::save(Key k) const", "db.put"},
	{"a.rb", "module M\n  class Store < Base\n    # Saves it.\n    def save(k)\n      @db.put(k)\n    end\n  end\nend\n",
		"module M, class M.Store, method M.Store.save", "def save(k)", "Store.db.put"},
	{"a.php", "<?php\nclass Store {\n  private DB $db;\n  /** Saves it. */\n  public function save(Key $k): void {\n    $this->db->put($k);\n  }\n}\n",
		"class Store, field Store.db, method Store.save", "public function save(Key $k): void", "Store.db.put"},
	{"a.cs", "public class Store\n{\n    /// Saves it.\n    public async Task<int> save(Key k)\n    {\n        if (k.Ok) {\n        }\n    }\n}\n",
		"class Store, method Store.save", "public async Task<int> save(Key k)", ""},
	{"b.cs", "namespace A.B;\nusing C = D.E;\nrecord Store(DB db) : Base<int, X>, I {\n  /// Saves it.\n  [Timed(1)]\n  T save<T>(out Key k, int n = 1) {\n    var c = new C { x = $\"{db.put(k)}\" };\n    Run((a, b) => c.go());\n  }\n  enum E { X = 1, Y }\n  int a, b;\n}\n",
		"class Store, field Store.db, method Store.save, enum Store.E, field Store.E.X, field Store.E.Y, field Store.a, field Store.b", "T save<T>(out Key k, int n = 1)", "Timed C db.put Run C.go"},
	{"a.swift", "import A\nstruct Store<T>: P where T: Q {\n  let db: DB\n  /// Saves it.\n  @inlinable\n  func save(_ k: Key) -> T {\n    k.each { a, b in db.put(\"\\(a)\") }\n  }\n}\nextension Store: R {\n  init?() {}\n}\nenum E { case x(Int), y }\n",
		"struct Store, field Store.db, method Store.save, method Store.init, enum E, field E.x, field E.y", "func save(_ k: Key) -> T", "db.put"},
	{"a.scala", "package a\nimport b.{C => D, _}\nclass Store(val db: DB) extends Base(1) with T:\n  /** Saves it. */\n  def save[A](k: Key): Int =\n    k match { case Some(x) => db.put(x) }\n  type T = Int\n",
		"class Store, field Store.db, method Store.save, type Store.T", "def save[A](k: Key): Int", "Base Some db.put"},
	{"a.dart", "import 'a.dart' show A, B;\nclass Store extends Base {\n  final DB db;\n  const Store(this.db);\n  int get size => 1;\n  /// Saves it.\n  @override\n  void save(Key k, [int? n]) {\n    k.each((a) { db.put('$a'); });\n  }\n}\nextension X on Store { void more() {} }\n",
		"class Store, field Store.db, method Store.Store, field Store.size, method Store.save, module X, method Store.more", "void save(Key k, [int? n])", "Key.each db.put"},
	{"store.vue", "<template>\n  <my-view :a=\"db.put(1)\">{{ x }}</my-view>\n</template>\n<script>\n// Saves it.\nfunction save(k) {\n}\n</script>\n",
		"function save, class Store", "function save(k)", "MyView db.put"},
	{"a.xml", "<!-- c --><mapper namespace='a.Store'>\n<select id=\"find\">#{id}</select><bean class=\"a.B\"><property name=\"c\"/></bean></mapper>\n",
		"class Store, method Store.find", "", ""},
	{"a.erb", "<%# no() %><% if a %>\n<%= db.put -%><% end %>", "", "", "db.put"},
}

func outline(f *syntax.File) string {
	var all []string
	for _, s := range f.Symbols {
		all = append(all, s.Kind.String()+" "+s.Qualified())
	}
	return strings.Join(all, ", ")
}

func chain(f *syntax.File, ref syntax.Ref) string {
	switch {
	case ref < 0:
		return "?"
	case f.Names[ref].Of == syntax.Bare:
		return f.Names[ref].Text
	}
	return chain(f, f.Names[ref].Of) + "." + f.Names[ref].Text
}

func TestSymbolsAndCalls(t *testing.T) {
	for _, c := range samples {
		for _, text := range []string{c.text, strings.ReplaceAll(c.text, "\n", "\r\n")} {
			f := parse(t.Context(), c.file, text)
			var calls []string
			for _, u := range f.Uses {
				if u.Call {
					calls = append(calls, chain(f, u.Name))
				}
			}
			if outline(f) != c.symbols || strings.Join(calls, " ") != c.calls {
				t.Errorf("%s: got %s\ncalling %s", c.file, outline(f), calls)
			}
			for _, s := range f.Symbols {
				if s.Name == "save" && (s.Signature != c.signature || s.Doc != "Saves it." || s.Start >= s.Line || s.End <= s.Line) {
					t.Errorf("%s: got %+v", c.file, s)
				}
			}
			if errors := errorsIn(t.Context(), c.file, text); errors != nil {
				t.Errorf("%s: got errors %v", c.file, errors)
			}
		}
	}
}

// Damaged source must never upset a rule, and what is found must survive storage.
func TestDamagedSource(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, c := range samples {
		for range 400 {
			from, to := random.IntN(len(c.text)), random.IntN(len(c.text))
			f := parse(t.Context(), c.file, c.text[:from]+c.text[to:])
			back := &syntax.File{}
			back.DecodeSymbols(f.AppendSymbols(nil))
			back.DecodeUses(f.AppendUses(nil))
			if fmt.Sprint(back) != fmt.Sprint(f) {
				t.Fatalf("%s cut from %d to %d: stored %v as %v", c.file, from, to, f, back)
			}
		}
	}
}

func TestBrokenSyntaxKeepsTheRest(t *testing.T) {
	for file, text := range map[string]string{
		"a.go":   "package a\nfunc first() {}\nfunc broken( {\n\tif {\nfunc last() {}\n",
		"b.go":   "func first() {}\nfunc last() {}\n",
		"a.py":   "def first(): pass\ndef broken(:\n    x = (\ndef last(): pass\n",
		"a.ts":   "function first() {}\nconst = = (\nfunction last() {}\n",
		"A.java": "class A {\n void first() {}\n int ( ;\n void last() {}\n}\n",
	} {
		if got := outline(parse(t.Context(), file, text)); !strings.Contains(got, "first") || !strings.Contains(got, "last") {
			t.Errorf("%s: got %s", file, got)
		}
	}
}

func TestNewErrors(t *testing.T) {
	for _, c := range []struct {
		file, before, after string
		lines               []int
	}{
		{"a.go", "package a\nfunc f() {}\n", "package a\nfunc f() { x := }\n", []int{2}},
		{"a.py", "x = 1\n", "x = 1\ndef f(:\n  pass\n", []int{2}},
		{"a.ts", "let a = )\n", "// moved\nlet a = )\n", nil},
		{"a.rs", "fn f( {}\n", "fn f() {}\n", nil},
		{"A.java", "", "class A {\n int x = 1\n}\n", []int{2}},
		{"a.json", "{}", "{\n\"a\": 1,\n}", []int{3}},
		{"tsconfig.json", "{}", "{ // allowed here\n}", nil},
		{"a.c", "int f() { EACH(int x) go(); }\n", "int f() { EACH(int x) go(); }\nint g() { EACH(int y) go(); }\n", nil},
		{"a.h", "", "// 1) a lock\nclass A {\n  Cond cv OWNED_BY(mu);\n};\n", nil},
		{"a.cc", "class A {\n};\n", "class A {\n  Cond cv OWNED_BY(mu);\n};\n", nil},
		{"a.c", "", "int f() {\n  go();\n", []int{2}},
		{"a.c", "int f() {\n  go();\n}\n", "int f() {\n  go()\n}\n", []int{2}},
		{"a.txt", "", "(((", nil},
	} {
		var lines []int
		for _, e := range NewErrors(t.Context(), c.file, c.before, c.after) {
			lines = append(lines, e.Line)
		}
		if !reflect.DeepEqual(lines, c.lines) {
			t.Errorf("%s: got lines %v, want %v", c.file, lines, c.lines)
		}
	}
}

func TestLanguagesWithNoGrammar(t *testing.T) {
	for file, c := range map[string][2]string{
		"a.lua":   {"local M = {}\nfunction M.open(p)\n  if p then\n  end\nend\nlocal function shut() end\nM.go = function()\nend\n", "method M.open, function shut, method M.go"},
		"a.ex":    {"defmodule App.Repo do\n  def all(q) do\n    q\n  end\n  defp one(q), do: q\nend\n", "module App.Repo, function App.Repo.all, function App.Repo.one"},
		"a.hs":    {"data Tree a = Leaf\n  | Node a\nsize :: Tree a -> Int\nsize Leaf = 0\n", "struct Tree, function size"},
		"a.zig":   {"const std = @import(\"std\");\npub const List = struct {\n    pub fn push(self: *List) void {\n        const x = .{};\n    }\n};\n", "struct List, method List.push"},
		"a.swift": {"public final class Session: Base {\n    @discardableResult public func send(_ r: R) -> T {\n    }\n    public init(a: A) {\n    }\n}\n", "class Session, method Session.send, method Session.init"},
		"a.scala": {"sealed trait Json\nobject Json {\n  private[core] final def parse(s: String): Json = ???\n}\n", "interface Json, class Json, method Json.parse"},
		"tool":    {"#!/bin/sh\n# the function below\nset_up() {\n  echo type of\n}\nfunction tear-down {\n  :\n}\n", "function set_up, function tear-down"},
	} {
		if got := outline(parse(t.Context(), file, c[0])); got != c[1] {
			t.Errorf("%s: got %s", file, got)
		}
	}
}

func TestMacrosAroundDeclarations(t *testing.T) {
	const source = "class A {\n  Table* imm_ GUARDED_BY(mu_);\n  void Put()\n      EXCLUSIVE_LOCKS_REQUIRED(mu_);\n};\nTEST_F(LogTest, Empty) { Put(); }\n"
	if got := outline(parse(t.Context(), "a.cc", source)); got != "class A, field A.imm_, method A.Put, method LogTest.Empty" {
		t.Error(got)
	}
}

func TestAParseThatCannotFinishLeavesAnOutline(t *testing.T) {
	const sound = "class A {\n  void f() { g(); }\n};\n"
	if f := Parse(t.Context(), "a.h", sound+strings.Repeat("0x1f, 0x8b, 0x08, 0x00, 0xa7, 0x3c,\n", 35_000)); f.Parsed || outline(f) == "" {
		t.Errorf("a table of bare bytes gave %s, parsed: %v", outline(f), f.Parsed)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if f := Parse(ended, "a.h", sound); f.Parsed || !Parse(t.Context(), "a.h", sound).Parsed {
		t.Error("the parse went on after its context ended")
	}
}

func TestGuessImports(t *testing.T) {
	var paths []string
	for _, imp := range GuessImports("import a.B;\nfrom c import d\nimport {\n} from './e'\nconst f = require(\"g\")\n} else {\nimportant h\n") {
		paths = append(paths, imp.Path)
	}
	if got := strings.Join(paths, " "); got != "a.B c ./e g" {
		t.Error(got)
	}
}
