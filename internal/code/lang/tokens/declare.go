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
	if r.depth++; r.depth < maxDepth {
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
	current, self, receiver, protocols, block := r.Current, r.self, r.receiver, r.protocols, r.Enter()
	if s := &r.Symbols[symbol]; s.Kind.HasMembers() {
		r.self = r.Name(syntax.Bare, s.Name)
	}
	r.Current, r.receiver, r.protocols = symbol, "", nil
	read()
	r.Leave(block)
	r.Current, r.self, r.receiver, r.protocols = current, self, receiver, protocols
}

func kindOf(keyword string) syntax.Kind {
	switch keyword {
	case "interface", "protocol", "trait", "mixin":
		return syntax.Interface
	case "struct":
		return syntax.Struct
	case "enum":
		return syntax.Enum
	case "type", "typealias", "associatedtype", "typedef", "delegate":
		return syntax.Type
	}
	return syntax.Class
}

// body returns the token that opens a declaration's body, and the range inside it. Scala may open one
// with a colon at the end of a line.
func (r *reader) body(i, end int) (opener, first, last int) {
	for ; i < end; i = r.next(i) {
		if r.text(i) == "{" {
			return i, i + 1, r.next(i) - 1
		}
		if r.dialect == &Scala && r.text(i) == ":" && r.startsLine(i+1) {
			return i, i + 1, end
		}
	}
	return end, end, end
}

func (r *reader) typeDeclaration(d declaration) {
	keyword, name := r.text(d.head), d.head+1
	if r.among(name, "class struct type") && r.kind(name+1) == lex.Word { // record struct, extension type
		keyword, name = r.text(name), name+1
	}
	switch {
	case keyword == "extension":
		r.extension(d)
		return
	case keyword == "delegate", keyword == "typedef" && r.find(name, d.end, "=") == d.end:
		d.head++
		r.typedMember(d)
		return
	}
	opener, first, last := r.body(name, d.end)
	symbol := r.define(d, name, kindOf(keyword), opener)
	defer r.Leave(r.Enter())
	i := r.typeParameters(name + 1)
	for r.is(i, modifier) { // of Scala's constructor
		i = max(r.afterModifier(i), i+1)
	}
	for ; r.text(i) == "(" && i < opener; i = r.next(i) {
		r.inside(symbol, func() { r.parameters(i, true) })
	}
	bases := r.bases(i, opener)
	r.Symbols[symbol].Bases = bases
	r.inside(symbol, func() {
		if keyword == "enum" && r.dialect.typeFirst {
			cases := r.find(first, last, ";")
			r.enumCases(first, cases)
			first = cases
		}
		r.members(first, last)
	})
}

// bases reads the rest of a type's header, and returns the types that it inherits or stands for.
func (r *reader) bases(i, end int) (bases []syntax.Ref) {
	conditions := r.find(i, end, "where")
	for i < conditions {
		after := r.find(i+1, conditions, ", extends with implements on")
		if skipped := r.afterType(i + 1); skipped > after { // the comma was between type arguments
			after = r.find(skipped, conditions, ", extends with implements on")
		}
		if ref := r.code(i+1, after); ref >= 0 && (r.is(i, inheritsWord) || r.among(i, ": , =")) {
			bases = append(bases, ref)
		}
		i = after
	}
	r.code(conditions, end)
	return bases
}

// extension reads members that are given to a type from outside it.
func (r *reader) extension(d declaration) {
	defer r.Leave(r.Enter())
	opener, first, last := r.body(d.head, d.end)
	i := d.head + 1
	if on := r.find(i, opener, "on"); on < opener { // Dart names the extension first
		if on > i && r.isName(i) {
			r.define(declaration{start: d.start, end: opener}, i, syntax.Module, opener)
			i++
		}
		r.typeParameters(i)
		i = on + 1
	}
	self, receiver, protocols := r.self, r.receiver, r.protocols
	if i = r.typeParameters(i); r.text(i) == "(" { // Scala's has a parameter
		r.self = r.parameters(i, false)
		if opener == d.end || r.is(r.next(i), modifier|functionWord) {
			first, last = r.next(i), d.end
		}
	} else {
		after := min(max(r.afterType(i), i), opener)
		r.self = r.code(i, after)
		r.protocols = r.bases(after, opener)
	}
	r.receiver = r.text(i)
	if r.self >= 0 {
		r.receiver = r.Names[r.self].Text
	}
	r.members(first, last)
	r.self, r.receiver, r.protocols = self, receiver, protocols
}

// typeParameters declares those that start at i, if any do, and returns the token after them.
func (r *reader) typeParameters(i int) int {
	after := r.afterGenerics(i)
	for j := i + 1; j < after; j = max(r.afterGenerics(j), r.next(j)) {
		if r.isName(j) && (j == i+1 || r.among(j-1, ", + - in out ]")) {
			r.Bind(r.text(j), syntax.Unknown)
		}
	}
	r.code(i+1, after-1)
	return after
}

// enumCases reads `a, b(1), c = 2`.
func (r *reader) enumCases(i, end int) {
	for i < end {
		d := declaration{start: i, end: r.find(i, end, ",")}
		for r.attribute(i) > i {
			i = r.attribute(i)
		}
		if i < d.end && r.kind(i) == lex.Word {
			r.Symbols[r.define(d, i, syntax.Field, d.end)].Type = r.self
			r.code(i+1, d.end)
		}
		i = d.end + 1
	}
}

// parameters declares those in the brackets that open at i, as local variables or as the fields of a
// type. It returns the type of the first.
func (r *reader) parameters(open int, fields bool) syntax.Ref {
	first, end := syntax.Unknown, r.next(open)-1
	for i := open + 1; i < end; {
		d := declaration{start: i}
		for d.end = i; d.end < end && r.text(d.end) != ","; {
			d.end = max(r.afterGenerics(d.end), r.next(d.end))
		}
		name, ref := r.parameter(d)
		if i == open+1 {
			first = ref
		}
		switch {
		case name < 0:
		case fields:
			r.Symbols[r.define(d, name, syntax.Field, d.end)].Type = ref
		default:
			r.Bind(r.text(name), ref)
		}
		i = d.end + 1
	}
	return first
}

// parameter returns the token that names a parameter, or -1, and its type.
func (r *reader) parameter(d declaration) (name int, ref syntax.Ref) {
	i, value := d.start, r.find(d.start, d.end, "=")
	if r.dialect == &Dart && r.among(i, "{ [") { // its named and optional parameters
		r.parameters(i, false)
		return -1, syntax.Unknown
	}
	for i < value {
		if after := r.attribute(i); after > i {
			i = after
		} else if r.dialect.typeFirst && (r.is(i, modifier) || r.among(i, "this out in params")) && r.kind(i+1) == lex.Word && i+1 < value {
			i++
		} else {
			break
		}
	}
	r.code(value+1, d.end)
	switch colon := r.find(i, value, ":"); {
	case !r.dialect.typeFirst && colon < value:
		name, ref = colon-1, r.code(colon+1, value)
	case r.dialect.typeFirst && r.text(value-2) != ".":
		name, ref = value-1, r.code(i, value-1)
	default: // a type alone, or Dart's this.name
		name, ref = -1, r.code(i, value)
	}
	if name < i || !r.isName(name) {
		return -1, ref
	}
	return name, ref
}

// function defines a function, whose type parameters or parameters start at token i. The tokens of its
// result's type are given if they stand before its name.
func (r *reader) function(d declaration, name, i, result, resultEnd int) {
	body := r.find(i, d.end, "{ = =>")
	symbol := r.define(d, name, syntax.Function, body)
	r.inside(symbol, func() {
		for i = r.typeParameters(i); r.text(i) == "(" && i < body; i = r.next(i) {
			r.parameters(i, false)
		}
		if !r.dialect.typeFirst {
			result, resultEnd = min(r.find(i, body, "-> :")+1, body), body
			i = body
		}
		ref := r.code(result, resultEnd)
		r.Symbols[symbol].Type = ref
		r.code(i, d.end)
	})
}

// variable defines a field or a global, whose value or accessors start at token i.
func (r *reader) variable(d declaration, name, i int, declared syntax.Ref) {
	symbol := r.define(d, name, syntax.Variable, i)
	r.inside(symbol, func() {
		if r.text(i) == "=" {
			i++
		}
		if ref := r.code(i, d.end); declared == syntax.Unknown {
			declared = ref
		}
	})
	r.Symbols[symbol].Type = declared
}

// keywordFunction reads `func name(…) -> Result`. A constructor has no name but its keyword, and an
// operator's is a mark.
func (r *reader) keywordFunction(d declaration) {
	name := d.head
	if !r.among(name, "init deinit subscript") && name+1 < d.end {
		name++
	}
	i := name + 1
	for i < d.end && r.kind(i) == lex.Mark && !r.among(i, "( [ { : =") && r.afterGenerics(i) == i {
		i++
	}
	r.function(d, name, i, 0, 0)
}

// keywordVariable reads `var name: Type = value`.
func (r *reader) keywordVariable(d declaration) {
	name := d.head + 1
	if !r.isName(name) || name >= d.end || r.among(name+1, "( [") {
		r.code(name, d.end) // a pattern
		return
	}
	value := r.find(name, d.end, "= {")
	r.variable(d, name, value, r.code(min(name+2, value), value))
}

// typedMember reads a member that starts with its type, or a constructor.
func (r *reader) typedMember(d declaration) {
	name := r.afterType(d.head)
	if r.among(d.head, "get set") && r.isName(d.head+1) {
		name = d.head
	}
	typeEnd := name
	if r.among(name, "get set") && r.isName(name+1) {
		name++
	}
	for r.isName(name) && r.text(r.afterGenerics(name+1)) == "." && name > d.head { // IDisposable.Dispose
		r.code(name, r.afterGenerics(name+1))
		name = r.afterGenerics(name+1) + 1
	}
	switch after := r.afterGenerics(name + 1); {
	case name < d.end && r.text(name) == "operator":
		r.function(d, name, r.find(name, d.end, "("), d.head, typeEnd)
	case name < d.end && r.isName(name) && r.text(after) == "(":
		r.function(d, name, name+1, d.head, typeEnd)
	case name < d.end && r.isName(name) && r.among(name+1, "; = , { => async sync"):
		r.variables(d, name, r.code(d.head, typeEnd))
	case r.text(name) == "(" && r.Current != syntax.Top && r.text(d.head) == r.Symbols[r.Current].Name: // Point(…), Point.origin(…)
		r.function(d, name-1, name, 0, 0)
		r.Symbols[len(r.Symbols)-1].Type = r.self
	case r.isName(d.head) && r.among(d.head+1, "= ;") && d.head > d.start: // final count = 0
		r.variables(d, d.head, syntax.Unknown)
	case r.text(name) == "this" && r.text(name+1) == "[": // an indexer
		r.code(d.head, typeEnd)
		defer r.Leave(r.Enter())
		r.parameters(name+1, false)
		r.code(r.next(name+1), d.end)
	default:
		r.code(d.head, d.end)
	}
}

// variables reads `a = 1, b;` after their type.
func (r *reader) variables(d declaration, name int, declared syntax.Ref) {
	for end := d.end; name < end; name = d.end + 1 {
		for d.end = name; d.end < end && (r.text(d.end) != "," || !r.isName(d.end+1) || !r.among(d.end+2, "= , ;")); {
			d.end = max(r.afterGenerics(d.end), r.next(d.end))
		}
		d.end = min(d.end, end)
		r.variable(d, name, name+1, declared)
	}
}

// afterType returns the token after the type that starts at i, or i if none does.
func (r *reader) afterType(i int) int {
	start := i
	switch {
	case r.text(i) == "(" && (r.find(i+1, r.next(i), ",") < r.next(i)):
		i = r.next(i)
	case r.isName(i) || r.is(i, primitive):
		for i = r.afterGenerics(i + 1); r.among(i, ". ::") && r.kind(i+1) == lex.Word; {
			i = r.afterGenerics(i + 2)
		}
	default:
		return i
	}
	for {
		switch {
		case r.among(i, "? *") && r.offset(i) == r.endOf(i):
			i++
		case r.text(i) == "[" && r.among(i+1, "] ,"), r.text(i) == "(" && r.text(start) == "Function" && i == start+1:
			i = r.next(i)
		case r.text(i) == "Function" && r.text(r.afterGenerics(i+1)) == "(":
			i = r.next(r.afterGenerics(i + 1))
		default:
			return i
		}
	}
}
