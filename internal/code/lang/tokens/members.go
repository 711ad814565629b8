package tokens

import (
	"lathe/internal/code/lang/lex"
	"lathe/internal/code/syntax"
)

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
	i := d.start
	value := r.find(d.start, d.end, "=")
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
			result = min(r.find(i, body, "-> :")+1, body)
			resultEnd = body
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
