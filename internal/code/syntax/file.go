// Package syntax holds what is known of one source file by itself, in terms common to all languages.
// Nothing here depends on another file, so a change re-parses only the file that changed.
package syntax

import (
	"slices"
	"strings"
)

// File is what a parser found in one file.
type File struct {
	Package string   // as declared, with dots between its parts
	Symbols []Symbol // each before those that it contains
	Imports []Import
	Names   []Name
	Uses    []Use
	Locals  string // the names of its local variables, each after a space
	Parsed  bool   // false if it was only outlined, so that nothing is known of its imports and uses
}

// HasLocal reports whether a local variable somewhere in the file has the name.
func (f *File) HasLocal(name string) bool {
	return strings.Contains(f.Locals, " "+name+" ") || strings.HasSuffix(f.Locals, " "+name)
}

// Kind is the sort of thing that a symbol defines.
type Kind uint8

// The kinds. Those up to Module hold members.
const (
	Class Kind = iota
	Interface
	Struct
	Enum
	Type
	Module
	Function
	Method
	Macro
	Constant
	Variable
	Field
	Section // a heading in a document
)

func (k Kind) String() string {
	return [...]string{"class", "interface", "struct", "enum", "type", "module", "function", "method",
		"macro", "constant", "variable", "field", "section"}[k]
}

// HasMembers reports whether the kind is a type or a module.
func (k Kind) HasMembers() bool { return k <= Module }

// Callable reports whether the kind is a function of some sort.
func (k Kind) Callable() bool { return k >= Function && k <= Macro }

// Top is the parent or scope of what stands at the top of a file.
const Top = -1

// Symbol is one definition.
type Symbol struct {
	Name       string
	Container  string // the dotted names around it, or a method's receiver
	Signature  string
	Doc        string
	Kind       Kind
	Declared   bool  // a prototype: the body is elsewhere
	Private    bool  // invisible to other files
	Parent     int32 // index in File.Symbols, or Top
	Line       int32 // of the name
	Start, End int32 // lines, with the doc comment
	Type       Ref   // of its value, or of a function's result
	Bases      []Ref // what it inherits or embeds; for a member, the interfaces that its block implements
}

// Qualified is the name with its container.
func (s *Symbol) Qualified() string {
	if s.Container == "" {
		return s.Name
	}
	return s.Container + "." + s.Name
}

// ImportKind tells apart the statements of one language that find files in different ways.
type ImportKind uint8

// The kinds of import.
const (
	ByName     ImportKind = iota // through the language's search path
	ByPath                       // a path, tried beside the importing file first
	Submodule                    // Rust's `mod name;`
	Namespace                    // no import: the lines from here on are in this namespace
	Everywhere                   // by name, into every file of the project
	ByPattern                    // a glob, which is not resolved: the files that fit it may be imported
)

// Wildcard as an Import's Name brings in every name.
const Wildcard = "*"

// Import is one thing that a statement brings in. A statement that binds three names gives three.
type Import struct {
	Path      string // the module as written
	Name      string // what is taken from it; empty for the module itself
	Alias     string // the name that it is bound to here, if any
	Statement string
	Kind      ImportKind
	Line      int32
	Scope     int32 // the symbol that holds the statement, or Top
}

// Ref is an index in File.Names, or one of the constants below.
type Ref int32

const (
	// Unknown is an expression of which the file alone tells nothing.
	Unknown Ref = -1
	// Bare is the Of of a name that is not a member.
	Bare Ref = -2
)

// Name is a name to look up: in a scope, or among the members of what another Name stands for. A
// local variable is replaced by its type or initial value, so after `s := pkg.New()` the call
// `s.Close()` is Close of New of pkg. The graph follows such chains across files.
type Name struct {
	Text  string
	Of    Ref
	Scope int32 // for a bare name, the innermost symbol around it
}

// Use is one place where a Name is written.
type Use struct {
	Name Ref
	Line int32
	Call bool
}

// Error is a syntax error.
type Error struct {
	Line    int
	Message string
}

// Enclosing returns the innermost symbol that spans line, or nil. A line does not say which of
// two symbols side by side is meant, so it gives the one around them both.
func (f *File) Enclosing(line int32) *Symbol {
	var around []*Symbol
	for i := range f.Symbols {
		s := &f.Symbols[i]
		if s.Start > line || line > s.End || s.Kind == Field {
			continue
		}
		if at := slices.IndexFunc(around, func(other *Symbol) bool { return other.Parent == s.Parent }); at >= 0 && around[at].End == line {
			around = around[:at]
			break
		}
		around = append(around, s)
	}
	if len(around) == 0 {
		return nil
	}
	return around[len(around)-1]
}

// InInterface reports whether a symbol of the file is a member of an interface.
func (f *File) InInterface(s *Symbol) bool {
	return s.Parent != Top && f.Symbols[s.Parent].Kind == Interface
}
