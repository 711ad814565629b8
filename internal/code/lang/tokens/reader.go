// Package tokens reads languages that have no grammar here. It follows their brackets and the shapes of
// their declarations, and takes every other name for a use. Each language is a Dialect.
package tokens

import (
	"context"
	"strings"
	"sync"

	"lathe/internal/code/lang/lex"
	"lathe/internal/code/syntax"
)

// Dialect is what one language does differently. Its lists are words with blanks between them.
type Dialect struct {
	notation lex.Notation
	// typeFirst declares as in `int count`, and ends a statement with a semicolon. Otherwise a keyword
	// comes first, as in `var count: Int`, and a statement ends with its line.
	typeFirst bool
	generics  string // the bracket that opens type arguments

	reserved   string // never a name
	modifiers  string // may stand before a declaration
	primitives string // reserved, but a type
	self       string
	functions  string // start a function
	variables  string // start a variable
	inherits   string // stand before a base type
	types      string // start a type; kindOf says of which kind

	once  sync.Once
	roles map[string]role
}

// role is a set of what a word can be.
type role uint8

const (
	reserved role = 1 << iota
	modifier
	primitive
	selfWord
	functionWord
	variableWord
	inheritsWord
	typeWord
)

func (d *Dialect) load() {
	d.roles = map[string]role{}
	for i, list := range []string{d.reserved, d.modifiers, d.primitives, d.self, d.functions, d.variables, d.inherits, d.types} {
		for word := range strings.FieldsSeq(list) {
			d.roles[word] |= 1 << i
		}
	}
}

// Read returns what it finds in a file, or nil if ctx ended.
func (d *Dialect) Read(ctx context.Context, _, text string) *syntax.File {
	d.once.Do(d.load)
	r := &reader{Builder: syntax.NewBuilder(text, "//", "["), dialect: d, ctx: ctx, tokens: d.notation.Split(text, 0), self: syntax.Unknown}
	r.members(0, len(r.tokens))
	if ctx.Err() != nil {
		return nil
	}
	return r.Finish()
}

// reader walks ranges of tokens. Each range is given by its first token and the one after its last.
type reader struct {
	*syntax.Builder
	dialect *Dialect
	ctx     context.Context
	tokens  []lex.Token
	depth   int

	space     string       // the namespace being read
	self      syntax.Ref   // the type being read
	receiver  string       // its name, inside an extension of it
	protocols []syntax.Ref // what that extension implements
}

// maxDepth stops the reading of generated code that nests without end.
const maxDepth = 200

// text is empty for a literal, and past the end.
func (r *reader) text(i int) string {
	if i < 0 || i >= len(r.tokens) || r.tokens[i].Kind > lex.Word {
		return ""
	}
	return r.tokens[i].Text
}

// among reports whether token i is one of a list of words or marks.
func (r *reader) among(i int, list string) bool {
	text := r.text(i)
	for rest := list; text != ""; {
		at := strings.Index(rest, text)
		if at < 0 {
			break
		}
		start := len(list) - len(rest) + at
		end := start + len(text)
		if (start == 0 || list[start-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return true
		}
		rest = rest[at+1:]
	}
	return false
}

func (r *reader) kind(i int) lex.Kind {
	if i < 0 || i >= len(r.tokens) {
		return lex.Mark
	}
	return r.tokens[i].Kind
}

// is goes by the token's width too, since a keyword in backquotes is a name.
func (r *reader) is(i int, roles role) bool {
	return r.kind(i) == lex.Word && r.dialect.roles[r.tokens[i].Text]&roles != 0 && r.tokens[i].End-r.tokens[i].Start == len(r.tokens[i].Text)
}

func (r *reader) isName(i int) bool {
	return r.kind(i) == lex.Word && r.tokens[i].Text != "_" && !r.is(i, reserved|primitive|selfWord)
}

func (r *reader) startsLine(i int) bool { return i < len(r.tokens) && r.tokens[i].Indent >= 0 }

// next returns the token after i, or after the brackets that i opens.
func (r *reader) next(i int) int {
	if i >= len(r.tokens) {
		return i + 1
	}
	return r.tokens[i].Partner + 1
}

// find returns the first of a list's tokens that is outside any bracket, or end.
func (r *reader) find(i, end int, list string) int {
	for i < end && !r.among(i, list) {
		i = r.next(i)
	}
	return min(i, end)
}

// afterGenerics returns the token after the type arguments that start at i, or i if there are none.
func (r *reader) afterGenerics(i int) int {
	const longest = 200
	if r.text(i) != r.dialect.generics {
		return i
	}
	if r.text(i) == "[" {
		return r.next(i)
	}
	for j, depth := i, 0; j < min(i+longest, len(r.tokens)); j = r.next(j) {
		switch {
		case r.text(j) == "<":
			depth++
		case r.text(j) == ">":
			depth--
			if depth == 0 {
				return j + 1
			}
		case r.kind(j) != lex.Word && !r.among(j, ", . ? : :: ( [ * & -> @ ..."):
			return i
		}
	}
	return i
}

// dotted reads a qualified name, and returns the token after it.
func (r *reader) dotted(i int) (name string, next int) {
	name = r.text(i)
	for ; r.among(i+1, ". ::") && r.kind(i+2) == lex.Word && r.text(i+2) != "_"; i += 2 {
		name += "." + r.text(i+2)
	}
	return strings.TrimPrefix(strings.TrimPrefix(name, "global."), "_root_."), i + 1
}

func (r *reader) offset(i int) int {
	if i >= len(r.tokens) {
		return len(r.Text)
	}
	return r.tokens[i].Start
}

// endOf returns the offset just past the range that ends before token end.
func (r *reader) endOf(end int) int { return r.tokens[min(end, len(r.tokens))-1].End }

func (r *reader) imports(imp syntax.Import, start, end int) {
	r.Import(imp, r.offset(start), r.endOf(end))
}

// enterSpace notes that what follows token i is in a namespace.
func (r *reader) enterSpace(space string, i, end int) {
	r.space = space
	r.imports(syntax.Import{Path: space, Kind: syntax.Namespace}, i, end)
	if len(r.Symbols) == 0 {
		r.Package = space
	}
}

// namespace reads `namespace a.b`, with a block or without, whose name starts at token name.
func (r *reader) namespace(i, name int) int {
	outer := r.space
	space, after := r.dotted(name)
	r.enterSpace(strings.TrimPrefix(outer+"."+space, "."), i, after)
	if r.text(after) != "{" {
		return after
	}
	end := r.next(after)
	r.members(after+1, end-1)
	r.space = outer
	if end < len(r.tokens) {
		r.imports(syntax.Import{Path: outer, Kind: syntax.Namespace}, end, end+1)
	}
	return end
}
