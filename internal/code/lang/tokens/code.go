package tokens

import (
	"unicode"

	"lathe/internal/code/lang/lex"
	"lathe/internal/code/syntax"
)

// code reads statements, an expression or a type, and returns what the first chain of names in them
// stands for.
func (r *reader) code(i, end int) syntax.Ref {
	first, start := syntax.Unknown, i
	r.depth++
	if r.depth < maxDepth && r.ctx.Err() == nil {
		for r.among(start, "new await try ? ! some any inout const") {
			start++
		}
		for end = min(end, len(r.tokens)); i < end; {
			ref, after := r.step(i, end)
			if i == start {
				first = ref
			}
			i = max(after, i+1)
		}
	}
	r.depth--
	return first
}

// step reads one declaration or chain of names, and returns the token after it.
func (r *reader) step(i, end int) (syntax.Ref, int) {
	if after := r.local(i, end); after > i {
		return syntax.Unknown, after
	}
	switch text := r.text(i); {
	case text == "{":
		r.block(i, syntax.Unknown)
		return syntax.Unknown, r.next(i)
	case text == "(" && (r.text(r.next(i)) == "=>" || r.dialect == &Dart && r.among(r.next(i), "{ async") && !r.is(i-1, reserved)):
		r.closureParameters(i)
		return syntax.Unknown, r.next(i)
	case text == "(" || text == "[":
		ref := r.code(i+1, r.next(i)-1)
		if text == "[" {
			ref = syntax.Unknown
		}
		return r.chain(ref, r.next(i), end)
	case r.is(i, selfWord) && r.among(i, "base super"):
		return r.chain(r.super(), i+1, end)
	case r.is(i, selfWord):
		return r.chain(r.self, i+1, end)
	case r.among(i, ". ?. .."): // of a literal, or of the type that the context implies
		return r.chain(syntax.Unknown, i, end)
	case !r.isName(i):
		return syntax.Unknown, i + 1
	case r.text(i+1) == ":" && r.among(i-1, "( ,") && r.dialect != &Scala:
		return syntax.Unknown, i + 2 // an argument's label
	}
	return r.chain(r.use(syntax.Bare, i), i+1, end)
}

// super returns the first base of the type being read.
func (r *reader) super() syntax.Ref {
	for s := r.Current; s != syntax.Top; s = r.Symbols[s].Parent {
		if symbol := &r.Symbols[s]; symbol.Kind.HasMembers() && len(symbol.Bases) > 0 {
			return symbol.Bases[0]
		}
	}
	return syntax.Unknown
}

func (r *reader) use(of syntax.Ref, i int) syntax.Ref { return r.Use(of, r.text(i), r.offset(i)) }

// chain follows the members, calls and type arguments that come after what ref stands for.
func (r *reader) chain(ref syntax.Ref, i, end int) (syntax.Ref, int) {
	for start, since := i, max(len(r.Uses)-1, 0); i < end; {
		switch generics := r.afterGenerics(i); {
		case r.among(i, ". ?. .. ::") && r.kind(i+1) == lex.Word && i+1 < end:
			since = len(r.Uses)
			if !r.among(i+1, "self Type init new") {
				ref = r.use(ref, i+1)
			}
			i += 2
		case r.among(i, "! ?") && r.text(i+1) == ".":
			i++
		case r.startsLine(i) && !r.dialect.typeFirst:
			return ref, i
		case generics > i && generics <= end:
			r.code(i+1, generics-1)
			i = generics
		case r.text(i) == "(":
			r.Called(ref, since)
			r.code(i+1, r.next(i)-1)
			i = r.next(i)
		case r.text(i) == "[":
			r.code(i+1, r.next(i)-1)
			i = r.next(i)
		case r.text(i) == "{" && r.text(start-2) == "new":
			r.Called(ref, since)
			r.block(i, ref)
			i = r.next(i)
		default:
			return ref, i
		}
	}
	return ref, i
}

// block reads what is between braces. If they follow `new T`, the names that they assign are T's.
func (r *reader) block(open int, made syntax.Ref) {
	defer r.Leave(r.Enter())
	i, end := open+1, r.next(open)-1
	for made != syntax.Unknown && r.dialect.typeFirst && r.isName(i) && r.text(i+1) == "=" && i < end {
		comma := r.find(i, end, ",")
		r.use(made, i)
		r.code(i+2, comma)
		i = comma + 1
	}
	if r.dialect == &Swift {
		i = r.swiftClosure(i, end)
	}
	r.code(i, end)
}

// closureParameters declares `(a, b)`, whose types may be left out.
func (r *reader) closureParameters(open int) {
	end := r.next(open) - 1
	if r.dialect.typeFirst || r.find(open+1, end, ":") < end {
		r.parameters(open, false)
		return
	}
	r.pattern(open+1, end)
}

// pattern declares the names in lower case that are neither called nor members, and uses the others.
func (r *reader) pattern(i, end int) {
	for j := i; j < end; j++ {
		if r.isVariable(j) && !r.among(j-1, ". :") && !r.among(j+1, "( .") {
			r.Bind(r.text(j), syntax.Unknown)
		}
	}
	for j := i; j+2 < end; j++ {
		if r.isVariable(j) && r.text(j+1) == ":" && r.isName(j+2) && r.dialect == &Scala {
			r.Bind(r.text(j), r.Name(syntax.Bare, r.text(j+2)))
		}
	}
	r.code(i, end)
}

func (r *reader) isVariable(i int) bool {
	return r.isName(i) && r.text(i) != "" && !unicode.IsUpper(rune(r.text(i)[0]))
}

// local reads the declaration of a local name, and returns where code goes on, or i if there is none.
func (r *reader) local(i, end int) int {
	switch {
	case r.kind(i) != lex.Word && r.text(i) != "(":
		return i
	case r.isVariable(i) && r.among(i+1, "=> <-"), r.isName(i) && r.text(i-1) == "for" && r.text(i+1) == "in":
		r.Bind(r.text(i), syntax.Unknown)
		return i + 1
	case r.dialect.typeFirst:
		return r.typedLocal(i, end)
	case r.text(i) == "import":
		return r.directive(i, end)
	case r.text(i) == "case" && r.dialect == &Scala && !r.is(i+1, typeWord):
		arrow := r.find(i+1, end, "=> if <- case")
		r.pattern(i+1, arrow)
		return arrow
	case r.is(i, functionWord) && r.isName(i+1):
		r.Bind(r.text(i+1), syntax.Unknown)
		for i = r.typeParameters(i + 2); r.text(i) == "("; i = r.next(i) {
			r.parameters(i, false)
		}
		return i
	case r.is(i, typeWord) && r.is(i, reserved) && r.isName(i+1):
		r.Bind(r.text(i+1), syntax.Unknown)
		return i + 2
	case r.is(i, variableWord) || r.text(i) == "for":
		return r.keywordLocal(i+1, end)
	}
	return i
}

// keywordLocal reads `name: Type = value` or a pattern, after `let` or the like.
func (r *reader) keywordLocal(name, end int) int {
	switch {
	case r.text(name) == "(" && r.among(r.next(name), "= in"):
		r.pattern(name+1, r.next(name)-1)
		return r.next(name)
	case !r.isName(name) || r.among(name+1, "( ."):
		return name
	case r.text(name+1) == ":":
		after := min(max(r.afterType(name+2), name+2), end)
		r.Bind(r.text(name), r.code(name+2, after))
		return after
	}
	return r.initialised(name, end)
}

// initialised declares a variable whose type is that of its value.
func (r *reader) initialised(name, end int) int {
	ref, i := syntax.Unknown, name+1
	if r.text(i) == "=" {
		for i++; r.among(i, "new await try ? ! const"); {
			i++
		}
		if i < end {
			ref, i = r.step(i, end)
		}
		if r.text(i) == "as" {
			for i++; r.among(i, "? !"); {
				i++
			}
			ref, i = r.step(min(i, end-1), end)
		}
	}
	r.Bind(r.text(name), ref)
	return i
}

// typedLocal reads `Type name`, wherever a variable or a local function can be declared.
func (r *reader) typedLocal(i, end int) int {
	if r.among(i, "var final const") && r.isName(i+1) && r.among(i+2, "= in ; ) ,") {
		return r.initialised(i+1, end)
	}
	if r.among(i, "var final") && r.text(i+1) == "(" {
		r.pattern(i+2, r.next(i+1)-1)
		return r.next(i + 1)
	}
	name := r.afterType(i)
	if name == i || name >= end || !r.isVariable(name) && !r.among(name+1, "= (") || !r.isName(name) {
		return i
	}
	parameters := r.afterGenerics(name + 1)
	isFunction := r.text(parameters) == "(" && r.among(r.next(parameters), "{ => async")
	if !isFunction && !r.among(name+1, "= ; , ) in : => && || ? when and") {
		return i
	}
	r.Bind(r.text(name), r.code(i, name))
	if isFunction {
		r.parameters(r.typeParameters(name+1), false)
		return r.next(parameters)
	}
	return name + 1
}

// swiftClosure declares the parameters in `{ a, b in`, and returns where its code starts.
func (r *reader) swiftClosure(i, end int) int {
	const longest = 24
	in := r.find(i, min(i+longest, end), "in for = { ;")
	if r.text(in) != "in" || in >= end {
		return i
	}
	for r.text(i) == "[" || r.attribute(i) > i {
		i = max(r.next(i), r.attribute(i))
	}
	if r.text(i) == "(" {
		r.closureParameters(i)
		return r.next(i)
	}
	r.pattern(i, in)
	return in
}
