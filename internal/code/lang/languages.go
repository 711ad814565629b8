package lang

import (
	"context"

	"lathe/internal/code/lang/golang"
	"lathe/internal/code/syntax"
)

var (
	slashes = []string{"//"}
	hashes  = []string{"#"}

	scriptReexports = []string{"export {"}
	typescript      = lazy{describe: typescriptGrammar}
	tsx             = lazy{describe: tsxGrammar}
	ruby            = lazy{describe: rubyGrammar}

	unrecognised = Language{Name: "text", Traits: Minified}
)

// What the languages of one family share.
const (
	scriptTraits = ImportsByPath | ImportsAssets | DefaultExport | DuckTyped | Minified
	jvmTraits    = ImplicitSelf | EdgesFromUses | DeclaresPackage | FixedMembers
	cTraits      = ImplicitSelf | ImportsByPath | ImportsAssets | SplitDefinitions | looseGrammar | macros
	rubyTraits   = ImplicitSelf | ImportsByPath
)

var languages = [...]Language{
	{Name: "Go", Family: Go, extensions: ".go", read: readGo, Comments: slashes,
		Traits: EdgesFromUses | ImportsByPath | ImplicitInterfaces | DuckTyped | FixedMembers},
	{Name: "Python", Family: Python, extensions: ".py .pyi .pyw", grammar: &lazy{describe: pythonGrammar}, Comments: hashes,
		Traits: ImportsAssets},
	{Name: "TypeScript", Family: JavaScript, extensions: ".ts .mts .cts", grammar: &typescript, Comments: slashes,
		Traits: scriptTraits, Reexports: scriptReexports},
	{Name: "JavaScript", Family: JavaScript, extensions: ".tsx .js .jsx .mjs .cjs", grammar: &tsx, Comments: slashes,
		Traits: scriptTraits, Reexports: scriptReexports},
	{Name: "Java", Family: JVM, extensions: ".java", grammar: &lazy{describe: javaGrammar}, Comments: slashes,
		Traits: jvmTraits},
	{Name: "Kotlin", Family: JVM, extensions: ".kt .kts", grammar: &lazy{describe: kotlinGrammar}, Comments: slashes,
		Traits: jvmTraits | Extensions | looseGrammar},
	{Name: "Rust", Family: Rust, extensions: ".rs", grammar: &lazy{describe: rustGrammar}, Comments: slashes,
		Traits: EdgesFromUses | ClosedModules | InlineTests, Reexports: []string{"pub use"}},
	{Name: "C", Family: C, extensions: ".c", grammar: &lazy{describe: cGrammar}, Comments: slashes,
		Traits: cTraits},
	{Name: "C++", Family: C, extensions: ".h .cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .inl .ipp .tpp .cu .cuh",
		grammar: &lazy{describe: cppGrammar}, Comments: slashes, Traits: cTraits},
	{Name: "Ruby", Family: Ruby, extensions: ".rb .rake .gemspec .ru", grammar: &ruby, Comments: hashes,
		Traits: rubyTraits},
	{Name: "PHP", Family: PHP, extensions: ".php .phtml", grammar: &lazy{describe: phpGrammar}, Comments: []string{"//", "#"},
		Traits: EdgesFromUses | DeclaresPackage},

	{Name: "other source", Family: Other, extensions: ".cs .swift .scala .sc .dart .vue .svelte .astro .lua .sh .bash .zsh .fish .ex .exs .erl .hs .zig .groovy" +
		" .m .mm .pl .pm .r .jl .ml .fs .clj .nim .sql .proto .sol .ps1 .vb .elm .pyx .tf .graphql .el .vim"},
	{Name: "prose", Family: Prose, extensions: ".md .mdx .markdown .rst .adoc .txt"},
}

// readGo needs no way to give up: the standard parser is linear, and takes the largest file in 0.2 s.
func readGo(_ context.Context, _, text string) *syntax.File { return golang.Parse(text) }
