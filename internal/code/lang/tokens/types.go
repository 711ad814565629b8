package tokens

import (
	"lathe/internal/code/lang/lex"
	"lathe/internal/code/syntax"
)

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
	i = r.typeParameters(i)
	if r.text(i) == "(" { // Scala's has a parameter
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
