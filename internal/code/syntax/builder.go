package syntax

import (
	"cmp"
	"slices"
	"strings"
)

// The most that is kept of a signature, a doc comment and an import statement, in bytes.
const (
	maxSignature = 240
	maxDoc       = 240
	maxStatement = 300
)

// Builder collects a File while a parser walks a syntax tree, and keeps track of local variables.
type Builder struct {
	File
	*Lines
	// Comments lists what starts a line comment.
	Comments []string
	// Current is the symbol being walked, or Top.
	Current int32
	// FlatScope says that a bare name means the same throughout the file, unless it is a local.
	FlatScope bool

	words    map[string]int32
	bindings []binding // by word
	shadowed []shadow
	refs     map[uint64]Ref
	locals   []byte
	members  map[member]bool // of the first so many symbols
	listed   int
}

type member struct {
	parent int32
	name   string
}

// binding is what a word means at this point of the walk.
type binding struct {
	local    Ref  // Bare when it is not a local
	wasLocal bool // it is among Builder.locals
	// The word's latest Name, which spares most map look-ups.
	key uint64
	ref Ref
}

type shadow struct {
	word int32
	was  Ref
}

// NewBuilder starts on a file's text.
func NewBuilder(text string, comments ...string) *Builder {
	hint := min(len(text)/96, 2048)
	return &Builder{
		Lines: SplitLines(text), Comments: comments, Current: Top,
		words: make(map[string]int32, hint), bindings: make([]binding, 0, hint), refs: make(map[uint64]Ref, hint),
		File: File{Names: make([]Name, 0, hint), Uses: make([]Use, 0, len(text)/32)},
	}
}

// Finish returns the file, as one whose imports and uses are known.
func (b *Builder) Finish() *File {
	b.Parsed, b.Locals = true, string(b.locals)
	return &b.File
}

// Depth counts the symbols that are being walked.
func (b *Builder) Depth() (depth int) {
	for s := b.Current; s != Top; s = b.Symbols[s].Parent {
		depth++
	}
	return depth
}

// HasMember reports whether a symbol of this name has been defined directly in parent.
func (b *Builder) HasMember(parent int32, name string) bool {
	if b.members == nil {
		b.members = map[member]bool{}
	}
	for ; b.listed < len(b.Symbols); b.listed++ {
		b.members[member{b.Symbols[b.listed].Parent, b.Symbols[b.listed].Name}] = true
	}
	return b.members[member{parent, name}]
}

func (b *Builder) word(text string) int32 {
	id, ok := b.words[text]
	if !ok {
		id = int32(len(b.bindings))
		b.words[text] = id
		b.bindings = append(b.bindings, binding{local: Bare, ref: Unknown})
	}
	return id
}

// Name returns the Ref of text as a member of of, or as a bare name, without recording a use.
func (b *Builder) Name(of Ref, text string) Ref { return b.intern(of, b.word(text), text) }

func (b *Builder) intern(of Ref, word int32, text string) Ref {
	name := Name{Text: text, Of: of, Scope: Top}
	place := int32(of)
	if of == Bare && !b.FlatScope {
		name.Scope = b.Current
		place = int32(Bare) - 1 - b.Current
	}
	key := uint64(word)<<32 | uint64(uint32(place))
	latest := &b.bindings[word]
	if latest.key == key && latest.ref != Unknown {
		return latest.ref
	}
	ref, ok := b.refs[key]
	if !ok {
		ref = Ref(len(b.Names))
		b.refs[key] = ref
		b.Names = append(b.Names, name)
	}
	latest.key, latest.ref = key, ref
	return ref
}

// Use records that text is written at offset, as a member of of or as a bare name. A local variable
// is no use: it gives what it was bound to.
func (b *Builder) Use(of Ref, text string, offset int) Ref {
	word := b.word(text)
	if local := b.bindings[word].local; of == Bare && local != Bare {
		return local
	}
	ref := b.intern(of, word, text)
	b.Uses = append(b.Uses, Use{Name: ref, Line: b.At(offset)})
	return ref
}

// Called marks the latest use of callee as a call, if it came after the first since uses.
func (b *Builder) Called(callee Ref, since int) {
	for i := len(b.Uses) - 1; i >= since && callee >= 0; i-- {
		if b.Uses[i].Name == callee {
			b.Uses[i].Call = true
			return
		}
	}
}

// Bind declares a local variable that stands for ref.
func (b *Builder) Bind(name string, ref Ref) {
	word := b.word(name)
	b.shadowed = append(b.shadowed, shadow{word, b.bindings[word].local})
	b.bindings[word].local = ref
	if !b.bindings[word].wasLocal {
		b.bindings[word].wasLocal = true
		b.locals = append(append(b.locals, ' '), strings.TrimPrefix(name, "$")...)
	}
}

// IsLocal reports whether name is bound.
func (b *Builder) IsLocal(name string) bool { return b.bindings[b.word(name)].local != Bare }

// Enter opens a block. Pass its result to Leave.
func (b *Builder) Enter() int { return len(b.shadowed) }

// Leave forgets the locals bound since Enter.
func (b *Builder) Leave(block int) {
	for _, s := range slices.Backward(b.shadowed[block:]) {
		b.bindings[s.word].local = s.was
	}
	b.shadowed = b.shadowed[:block]
}

// Span gives the offsets of a definition's parts.
type Span struct {
	Start, Name int
	Body        int // where the signature ends
	End         int
}

// Define adds a symbol inside the current one and returns its index. A receiver, if given, is the
// type that the symbol belongs to although it is written outside it.
func (b *Builder) Define(name string, kind Kind, receiver string, at Span) int32 {
	s := Symbol{Name: name, Kind: kind, Container: receiver, Parent: b.Current, Type: Unknown}
	member := receiver != ""
	if b.Current != Top {
		parent := &b.Symbols[b.Current]
		s.Container = strings.TrimSuffix(parent.Qualified()+"."+receiver, ".")
		member = member || parent.Kind < Module
	}
	if member && kind == Function {
		s.Kind = Method
	} else if member && kind == Variable {
		s.Kind = Field
	}
	s.Start = b.At(at.Start)
	s.Line = b.At(at.Name)
	s.End = b.At(max(at.End-1, at.Name))

	from := at.Start
	if lead := b.Text[b.Offset(s.Start):from]; len(lead) < 40 && !strings.ContainsFunc(lead, punctuation) {
		from -= len(lead) // `export const`, `var`, a macro
	} else {
		s.Signature = OneLine(b.Text[from:max(at.Body, from)], maxSignature)
	}
	if s.Line > s.Start && strings.IndexByte("@#", b.Text[at.Start]) >= 0 {
		from = b.Offset(s.Line) // past the annotations
	}
	if s.Signature == "" {
		s.Signature = OneLine(b.Text[from:max(at.Body, from)], maxSignature)
		s.Start, s.Doc = b.docAbove(s.Start)
	}
	s.Signature = strings.TrimRight(s.Signature, " {:;,=")
	b.Symbols = append(b.Symbols, s)
	return int32(len(b.Symbols) - 1)
}

func punctuation(r rune) bool { return r > ' ' && r != '_' && (r|0x20 < 'a' || r|0x20 > 'z') }

// docAbove finds the comments and annotations that stand directly above a line.
func (b *Builder) docAbove(line int32) (start int32, doc string) {
	var first, last int32
	for start = line; start > 1; start-- {
		text := b.Trimmed(start - 1)
		switch {
		case text == "":
			return start, b.doc(first, last)
		case text[0] == '@' || strings.HasPrefix(text, "#[") || strings.HasPrefix(text, "template") && strings.HasSuffix(text, ">"):
		case strings.HasSuffix(text, "*/") && b.Comments[0] == "//":
			floor := 0 // the comment is below the last definition, which keeps the search linear
			if n := len(b.Symbols); n > 0 && b.Symbols[n-1].Line < start {
				floor = b.Offset(b.Symbols[n-1].Line)
			}
			open := b.At(floor + max(strings.LastIndex(b.Text[floor:b.Offset(start)], "/*"), 0))
			if !strings.HasPrefix(b.Trimmed(open), "/*") {
				return start, b.doc(first, last)
			}
			return open, b.doc(open, start-1)
		case slices.ContainsFunc(b.Comments, func(mark string) bool { return strings.HasPrefix(text, mark) }):
			first, last = start-1, cmp.Or(last, start-1)
		default:
			return start, b.doc(first, last)
		}
	}
	return start, b.doc(first, last)
}

func (b *Builder) doc(first, last int32) string {
	if last == 0 {
		return ""
	}
	return Summary(b.Span(first, last))
}

// Summary returns the first paragraph of a comment or docstring, without its marks.
func Summary(comment string) string {
	var buf [2 * maxDoc]byte
	text := buf[:0]
	for line := range strings.Lines(comment) {
		line = strings.TrimSpace(strings.TrimLeft(strings.TrimSuffix(strings.TrimSpace(line), "*/"), "/*#!-"))
		if len(text) > maxDoc || len(text) > 0 && (line == "" || line[0] == '@') {
			break
		}
		if line != "" {
			text = append(append(text, line...), ' ')
		}
	}
	return OneLine(string(text), maxDoc)
}

// Import adds an import whose statement spans the given offsets.
func (b *Builder) Import(imp Import, start, end int) {
	imp.Line, imp.Scope = b.At(start), b.Current
	imp.Statement = OneLine(b.Text[start:end], maxStatement)
	b.Imports = append(b.Imports, imp)
}
