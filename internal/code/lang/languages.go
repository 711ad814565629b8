package lang

import (
	"context"

	"lathe/internal/code/lang/golang"
	"lathe/internal/code/lang/tokens"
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
	rubyTraits   = ImplicitSelf | ImportsByPath | EdgesFromUses | DerivedNames
	tokenTraits  = ImplicitSelf | EdgesFromUses | FixedMembers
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
	{Name: "Vue, Svelte and Astro", Family: JavaScript, extensions: ".vue .svelte .astro", read: readComponent, Comments: slashes,
		Traits: scriptTraits&^Minified | Component | EdgesFromUses | DerivedNames, Reexports: scriptReexports},
	{Name: "Java", Family: JVM, extensions: ".java", grammar: &lazy{describe: javaGrammar}, Comments: slashes,
		Traits: jvmTraits},
	{Name: "Kotlin", Family: JVM, extensions: ".kt .kts", grammar: &lazy{describe: kotlinGrammar}, Comments: slashes,
		Traits: jvmTraits | Extensions | looseGrammar},
	{Name: "XML", Family: JVM, extensions: ".xml", read: readXML,
		Traits: EdgesFromUses | Configuration | Minified},
	{Name: "Rust", Family: Rust, extensions: ".rs", grammar: &lazy{describe: rustGrammar}, Comments: slashes,
		Traits: EdgesFromUses | ClosedModules | InlineTests, Reexports: []string{"pub use"}},
	{Name: "C", Family: C, extensions: ".c", grammar: &lazy{describe: cGrammar}, Comments: slashes,
		Traits: cTraits},
	{Name: "C++", Family: C, extensions: ".h .cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .inl .ipp .tpp .cu .cuh",
		grammar: &lazy{describe: cppGrammar}, Comments: slashes, Traits: cTraits},
	{Name: "Ruby", Family: Ruby, extensions: ".rb .rake .gemspec .ru", grammar: &ruby, Comments: hashes,
		Traits: rubyTraits},
	{Name: "ERB", Family: Ruby, extensions: ".erb", read: readERB,
		Traits: rubyTraits},
	{Name: "PHP", Family: PHP, extensions: ".php .phtml", grammar: &lazy{describe: phpGrammar}, Comments: []string{"//", "#"},
		Traits: EdgesFromUses | DeclaresPackage},
	{Name: "C#", Family: CSharp, extensions: ".cs", read: tokens.CSharp.Read, Comments: slashes,
		Traits: tokenTraits | SplitDefinitions | OuterNamespaces | AttributeSuffix},
	{Name: "Swift", Family: Swift, extensions: ".swift", read: tokens.Swift.Read, Comments: slashes,
		Traits: tokenTraits | SplitDefinitions},
	{Name: "Scala", Family: Scala, extensions: ".scala .sc", read: tokens.Scala.Read, Comments: slashes,
		Traits: tokenTraits},
	{Name: "Dart", Family: Dart, extensions: ".dart", read: tokens.Dart.Read, Comments: slashes,
		Traits: ImplicitSelf | ImportsByPath | FixedMembers},

	{Name: "other source", Family: Other, extensions: ".lua .sh .bash .zsh .fish .ex .exs .erl .hs .zig .groovy" +
		" .m .mm .pl .pm .r .jl .ml .fs .clj .nim .sql .proto .sol .ps1 .vb .elm .pyx .tf .graphql .el .vim"},
	{Name: "prose", Family: Prose, extensions: ".md .mdx .markdown .rst .adoc .txt"},
}

// readGo needs no way to give up: the standard parser is linear, and takes the largest file in 0.2 s.
func readGo(_ context.Context, _, text string) *syntax.File { return golang.Parse(text) }
