package tokens

import (
	"strings"

	"lathe/internal/code/lang/lex"
	"lathe/internal/code/syntax"
)

// A declaration is a range of tokens, with what has been found out about it.
type declaration struct {
	start, end int
	head       int // past its attributes and modifiers
	private    bool
}

// members reads the declarations of a file, a namespace or a type.
func (r *reader) members(i, end int) {
	r.depth++
	if r.depth < maxDepth {
		for i < end && r.ctx.Err() == nil {
			i = max(r.member(i, end), i+1)
		}
	}
	r.depth--
}

func (r *reader) member(i, end int) int {
	if r.text(i) == ";" {
		return i + 1
	}
	d := declaration{start: i}
	for d.head = i; d.head < end; {
		if after := r.attribute(d.head); after > d.head {
			d.head = after
		} else if after = r.afterModifier(d.head); after > d.head {
			d.private = d.private || r.among(d.head, "private fileprivate file") && after == d.head+1
			d.head = after
		} else {
			break
		}
	}
	if d.head >= end {
		return end
	}
	if after := r.directive(d.head, end); after > d.head {
		return after
	}
	d.end = r.statementEnd(d.start, d.head, end)
	switch {
	case r.is(d.head, typeWord) && (r.kind(d.head+1) == lex.Word || r.text(d.head) == "extension"):
		r.typeDeclaration(d)
	case r.dialect.typeFirst:
		r.typedMember(d)
	case r.is(d.head, functionWord):
		r.keywordFunction(d)
	case r.is(d.head, variableWord):
		r.keywordVariable(d)
	case r.text(d.head) == "case" && r.Current != syntax.Top && r.Symbols[r.Current].Kind == syntax.Enum:
		r.enumCases(d.head+1, d.end)
	default:
		r.code(d.head, d.end)
	}
	return d.end
}

// attribute reads an annotation, and returns the token after it, or i if there is none.
func (r *reader) attribute(i int) int {
	switch {
	case r.text(i) == "@" && r.kind(i+1) == lex.Word:
		_, after := r.dotted(i + 1)
		if r.text(after) == "(" && r.offset(after) == r.endOf(after) {
			after = r.next(after)
		}
		r.code(i+1, after)
		return after
	case r.text(i) == "[" && r.dialect == &CSharp:
		r.code(i+1, r.next(i)-1)
		return r.next(i)
	}
	return i
}

func (r *reader) afterModifier(i int) int {
	switch {
	case !r.is(i, modifier):
	case r.among(i, "private protected fileprivate internal public unowned nonisolated") && r.among(i+1, "( [") && !r.dialect.typeFirst:
		return r.next(i + 1) // private(set), private[core]
	case r.is(i, typeWord): // class func, mixin class
		if r.is(i+1, modifier|functionWord|variableWord|typeWord) {
			return i + 1
		}
	case r.text(i) == "case":
		if r.is(i+1, typeWord) {
			return i + 1
		}
	case r.kind(i+1) == lex.Word || r.among(i+1, "@ ~") || r.text(i+1) == "(" && r.is(i, reserved):
		return i + 1
	}
	return i
}

// statementEnd returns the token after a declaration.
func (r *reader) statementEnd(start, head, end int) int {
	if r.dialect.typeFirst {
		return r.semicolon(head, end)
	}
	line := r.Text[r.Offset(r.At(r.offset(start))):r.offset(start)]
	indent := len(line) - len(strings.TrimLeft(line, " \t"))
	previous := head
	for i := r.next(head); i < end; previous, i = i, r.next(i) {
		switch {
		case r.text(i) == ";":
			return i + 1
		case !r.startsLine(i) || r.among(i, "{ ( . ?. = -> : && || extends with derives where else"):
		case r.tokens[i].Indent <= indent:
			return i
		case r.dialect != &Scala && r.text(previous) == "{" && r.is(i, modifier|functionWord|variableWord|typeWord):
			return i // indented by mistake
		}
	}
	return end
}

// semicolon returns the token after a statement that ends with a semicolon or with a body.
func (r *reader) semicolon(i, end int) int {
	assigned := false
	for start := i; i < end; i = r.next(i) {
		switch r.text(i) {
		case ";":
			return i + 1
		case "=", "=>":
			assigned = assigned || r.text(i) == "=>" || r.find(start, i, ": operator") == i // not in a constructor's list
		case "{":
			if after := r.next(i); !assigned && !r.among(after, "= , ; {") {
				return min(after, end)
			}
		}
	}
	return end
}

// define adds the symbol that d declares. Its signature ends at token body.
func (r *reader) define(d declaration, name int, kind syntax.Kind, body int) int32 {
	at := syntax.Span{Start: r.offset(d.start), Name: r.offset(name), Body: r.endOf(max(body, name+1)), End: r.endOf(max(d.end, name+1))}
	symbol := r.Define(r.text(name), kind, r.receiver, at)
	s := &r.Symbols[symbol]
	s.Private = d.private
	if r.text(d.start) == "[" { // Define knows only the attributes that start with @ or #
		s.Signature = strings.TrimRight(syntax.OneLine(r.Text[r.Offset(s.Line):at.Body], 240), " {;=")
	}
	if !kind.HasMembers() {
		s.Bases = r.protocols
	}
	return symbol
}

// inside runs read within a symbol, and forgets its local variables afterwards.
func (r *reader) inside(symbol int32, read func()) {
	current := r.Current
	self := r.self
	receiver := r.receiver
	protocols := r.protocols
	block := r.Enter()
	if s := &r.Symbols[symbol]; s.Kind.HasMembers() {
		r.self = r.Name(syntax.Bare, s.Name)
	}
	r.Current, r.receiver, r.protocols = symbol, "", nil
	read()
	r.Leave(block)
	r.Current = current
	r.self = self
	r.receiver = receiver
	r.protocols = protocols
}
