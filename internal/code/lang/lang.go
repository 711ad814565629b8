// Package lang turns source text into a syntax.File. A language is one record in languages.go, which
// holds its reader and the traits that the rest of the index goes by.
package lang

import (
	"context"
	"path"
	"strings"
	"sync"
	"time"

	"lathe/internal/code/syntax"
)

// Family groups the languages whose files can use each other's names.
type Family uint8

// The families. Those from Go on have uses and edges.
const (
	Data  Family = iota // configuration, tables and anything unrecognised
	Prose               // documentation
	Other               // source with no reader here, outlined by its keywords and indentation
	Go
	Python
	JavaScript
	JVM
	Rust
	C
	Ruby
	PHP
	CSharp
	Swift
	Scala
	Dart
)

// Language says how one kind of file is read, and what its names and imports can mean.
type Language struct {
	Name   string
	Family Family
	Traits Traits
	// Comments lists what starts a comment that runs to the end of its line. With "//" comes "/* */".
	Comments []string
	// Reexports lists how an import starts that offers its name to other files.
	Reexports []string

	extensions string
	grammar    *lazy  // if tree-sitter reads it
	read       reader // if something else does
}

// A reader returns nil if it gives up.
type reader func(ctx context.Context, file, text string) *syntax.File

// Traits is a set of the ways in which languages differ.
type Traits uint32

// The traits.
const (
	// ImplicitSelf lets a bare name in a method mean a member of its type.
	ImplicitSelf Traits = 1 << iota
	// EdgesFromUses makes a file depend on what it uses, with or without an import.
	EdgesFromUses
	// ImportsByPath writes an import as a path, not as a dotted name.
	ImportsByPath
	// ImportsAssets lets an import name a file that is not source.
	ImportsAssets
	// DeclaresPackage finds a file by the package that it declares, wherever the file is.
	DeclaresPackage
	// OuterNamespaces lets code in a.b see the names of a too.
	OuterNamespaces
	// AttributeSuffix lets [Name] stand for NameAttribute.
	AttributeSuffix
	// Component makes the file a definition, which markup may use with no import.
	Component
	// DerivedNames lets a file define or use a name that it spells otherwise, as user-card is UserCard.
	DerivedNames
	// DefaultExport lets a file offer one thing that each importer names as it likes.
	DefaultExport
	// ClosedModules hides the names around a module from the code inside it.
	ClosedModules
	// SplitDefinitions lets other files add to a definition: the body of a prototype, or more overloads.
	SplitDefinitions
	// Extensions lets a function outside a type be called as its member.
	Extensions
	// ImplicitInterfaces makes a type implement every interface whose methods it has. Its Bases are
	// only what it embeds.
	ImplicitInterfaces
	// DuckTyped lets any value with the right members pass for an interface.
	DuckTyped
	// FixedMembers says that a type from outside the project has its own members only, and does not
	// forward to the value that it wraps as a proxy or a smart pointer does.
	FixedMembers
	// InlineTests keeps tests in the file that they test.
	InlineTests
	// Minified says that a file with very long lines is a build's output.
	Minified
	// Configuration marks a file that names code but is not code.
	Configuration
	// looseGrammar rejects much valid code.
	looseGrammar
	// macros can stand anywhere, which no grammar can follow.
	macros
)

// Has reports whether the language has a trait.
func (l *Language) Has(trait Traits) bool { return l.Traits&trait != 0 }

// Linked reports whether the language's files have uses and edges.
func (l *Language) Linked() bool { return l.Family >= Go }

var byExtension = sync.OnceValue(func() map[string]*Language {
	all := map[string]*Language{}
	for i := range languages {
		for extension := range strings.FieldsSeq(languages[i].extensions) {
			all[extension] = &languages[i]
		}
	}
	return all
})

// Of picks the language by the file's name.
func Of(file string) *Language {
	if l := byExtension()[strings.ToLower(path.Ext(file))]; l != nil {
		return l
	}
	return &unrecognised
}

// maxParsed bounds memory: a syntax tree is some forty times the size of its source.
const maxParsed = 4 << 20

// Parse returns what can be read of a file. Broken syntax yields the parts that still parse. A file
// that is too large or too slow to parse, or whose parse outlasts ctx, is only outlined.
func Parse(ctx context.Context, file, text string) (parsed *syntax.File) {
	// Tree-sitter has a tighter bound of its own. This one goes by the wall, so it is loose enough
	// for a busy machine.
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second+time.Duration(len(text))*10*time.Microsecond)
	defer cancel()
	// Recovery from errors makes trees of any shape. One that the rules do not expect must cost that
	// file its uses, not the user their session.
	defer func() {
		if recover() != nil {
			parsed = guess(text)
		}
	}()
	return parse(ctx, file, text)
}

func parse(ctx context.Context, file, text string) (parsed *syntax.File) {
	switch l := Of(file); {
	case l.Linked() && len(text) > maxParsed:
	case l.grammar != nil:
		parsed = l.grammar.get().parse(ctx, text)
	case l.read != nil && !l.Has(Configuration):
		parsed = l.read(ctx, file, text)
	}
	if parsed == nil {
		return Outline(file, text)
	}
	return parsed
}

// Outline finds a file's definitions by their looks, many times faster than Parse and less surely.
func Outline(file, text string) *syntax.File {
	switch l := Of(file); {
	case l.Has(Configuration): // has no keywords, and is quick to read
		if len(text) <= maxParsed {
			return l.read(context.Background(), file, text)
		}
	case l.Family >= Other, l.Family == Data && strings.HasPrefix(text, "#!"):
		return guess(text)
	case l.Family == Prose && strings.HasPrefix(path.Ext(file), ".m"):
		return headings(text)
	}
	return &syntax.File{}
}
