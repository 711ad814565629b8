package tokens

import (
	"strings"

	"lathe/internal/code/lang/lex"
	"lathe/internal/code/syntax"
)

var (
	// CSharp is C#.
	CSharp = Dialect{
		notation: lex.Notation{Characters: true, Directives: true, Quotes: []lex.Quote{
			{Open: `$"""`, Close: `"""`, Raw: true, Lines: true, Hole: "{"},
			{Open: `"""`, Close: `"""`, Raw: true, Lines: true},
			{Open: `$@"`, Close: `"`, Raw: true, Lines: true, Doubled: true, Hole: "{"},
			{Open: `@$"`, Close: `"`, Raw: true, Lines: true, Doubled: true, Hole: "{"},
			{Open: `@"`, Close: `"`, Raw: true, Lines: true, Doubled: true},
			{Open: `$"`, Close: `"`, Hole: "{"},
			{Open: `"`, Close: `"`},
		}},
		typeFirst: true, generics: "<",
		reserved: "abstract as await base break case catch checked class const continue default delegate do else enum event explicit" +
			" extern false finally fixed for foreach goto if implicit in interface internal is lock nameof namespace new not null operator" +
			" out override params private protected public readonly ref return sealed sizeof stackalloc static struct switch throw" +
			" true try typeof unchecked unsafe using virtual volatile when where while yield",
		modifiers: "abstract async const event explicit extern file implicit internal new override partial private protected public" +
			" readonly ref required sealed static unsafe virtual volatile",
		primitives: "bool byte char decimal double dynamic float int long nint nuint object sbyte short string uint ulong ushort var void",
		self:       "this base",
		types:      "class struct interface enum record delegate",
	}

	// Dart is Dart.
	Dart = Dialect{
		notation: lex.Notation{NestedComments: true, Quotes: []lex.Quote{
			{Open: `r"""`, Close: `"""`, Raw: true, Lines: true}, {Open: `r'''`, Close: `'''`, Raw: true, Lines: true},
			{Open: `r"`, Close: `"`, Raw: true}, {Open: `r'`, Close: `'`, Raw: true},
			{Open: `"""`, Close: `"""`, Lines: true, Hole: "${", NameHole: '$'}, {Open: `'''`, Close: `'''`, Lines: true, Hole: "${", NameHole: '$'},
			{Open: `"`, Close: `"`, Hole: "${", NameHole: '$'}, {Open: `'`, Close: `'`, Hole: "${", NameHole: '$'},
		}},
		typeFirst: true, generics: "<",
		reserved: "as assert async await break case catch class const continue default do else enum extends false final finally for if" +
			" implements in is new null rethrow return switch throw true try var while with yield",
		modifiers:  "abstract base const covariant external factory final interface late mixin required sealed static var",
		primitives: "dynamic void",
		self:       "this super",
		inherits:   "extends implements with on",
		types:      "class mixin enum extension typedef",
	}

	// Swift is Swift.
	Swift = Dialect{
		notation: lex.Notation{NestedComments: true, Directives: true, QuotedNames: true, Quotes: []lex.Quote{
			{Open: `#"""`, Close: `"""#`, Raw: true, Lines: true, Hole: `\#(`}, {Open: `#"`, Close: `"#`, Raw: true, Hole: `\#(`},
			{Open: `"""`, Close: `"""`, Lines: true, Hole: `\(`}, {Open: `"`, Close: `"`, Hole: `\(`},
		}},
		generics: "<",
		reserved: "any as associatedtype async await break case catch class continue default defer deinit do else enum extension" +
			" fallthrough false for func guard if import in init inout is let nil operator protocol repeat rethrows return some" +
			" static struct subscript switch throw throws true try typealias var where while",
		modifiers: "class convenience dynamic fileprivate final indirect internal lazy mutating nonisolated nonmutating open optional" +
			" override package postfix prefix private public required static unowned weak",
		self:      "self Self super",
		functions: "func init deinit subscript",
		variables: "let var",
		types:     "class struct enum protocol actor extension typealias associatedtype",
	}

	// Scala is Scala 2 and 3.
	Scala = Dialect{
		notation: lex.Notation{NestedComments: true, Characters: true, QuotedNames: true, Quotes: []lex.Quote{
			{Open: `s"""`, Close: `"""`, Raw: true, Lines: true, Hole: "${", NameHole: '$'}, {Open: `s"`, Close: `"`, Hole: "${", NameHole: '$'},
			{Open: `f"""`, Close: `"""`, Raw: true, Lines: true, Hole: "${", NameHole: '$'}, {Open: `f"`, Close: `"`, Hole: "${", NameHole: '$'},
			{Open: `"""`, Close: `"""`, Raw: true, Lines: true}, {Open: `"`, Close: `"`},
		}},
		generics: "[",
		reserved: "abstract case catch class def do else extends false final finally for given if implicit import lazy match new null" +
			" object override package private protected return sealed then throw trait true try type val var while with yield",
		modifiers: "abstract case final implicit infix inline lazy opaque open override private protected sealed transparent",
		self:      "this super",
		functions: "def",
		variables: "val var given",
		inherits:  "extends with",
		types:     "class object trait enum type extension",
	}
)

// directive reads an import or the like that starts at token i, and returns where it ends, or i.
func (r *reader) directive(i, end int) int {
	switch r.dialect {
	case &CSharp:
		return r.csharpDirective(i, end)
	case &Dart:
		return r.dartDirective(i, end)
	case &Swift:
		return r.swiftDirective(i)
	}
	return r.scalaDirective(i, end)
}

func (r *reader) csharpDirective(start, end int) int {
	i, imp := start, syntax.Import{Name: syntax.Wildcard}
	if r.text(i) == "namespace" {
		return r.namespace(i, i+1)
	}
	if r.text(i) == "global" {
		i, imp.Kind = i+1, syntax.Everywhere
	}
	if r.text(i) != "using" {
		return start
	}
	if i++; r.text(i) == "static" {
		i++
	}
	if r.text(i+1) == "=" {
		i, imp.Name, imp.Alias = i+2, "", r.text(i)
	}
	imp.Path, i = r.dotted(i)
	after := r.afterGenerics(i)
	if r.text(after) != ";" || after >= end {
		return start // a statement that disposes of something
	}
	r.code(i, after)
	r.imports(imp, start, after+1)
	return after + 1
}

func (r *reader) dartDirective(start, end int) int {
	i := start + 1
	if r.text(start) == "part" && r.text(i) == "of" {
		i++
	} else if r.text(start) != "library" && (!r.among(start, "import export part") || r.kind(i) != lex.String) {
		return start
	}
	end = min(r.find(i, end, ";")+1, end)
	var shown []string
	for j := r.find(i, end, "show") + 1; j < r.find(i, end, "hide ;"); j += 2 {
		shown = append(shown, r.text(j))
	}
	prefix := r.text(r.find(i, end-1, "as") + 1)
	if r.find(i, end, "as") == end {
		prefix = ""
	}
	for ; i < end; i = r.next(i) { // a conditional import has several
		if r.kind(i) != lex.String {
			continue
		}
		imp := syntax.Import{Path: r.tokens[i].Unquote(), Alias: prefix}
		if prefix == "" && shown == nil {
			imp.Name = syntax.Wildcard
		}
		if prefix != "" || shown == nil {
			r.imports(imp, start, end)
			continue
		}
		for _, name := range shown {
			r.imports(syntax.Import{Path: imp.Path, Name: name, Alias: name}, start, end)
		}
	}
	return end
}

func (r *reader) swiftDirective(start int) int {
	if r.text(start) != "import" {
		return start
	}
	i := start + 1
	if r.is(i, typeWord|functionWord|variableWord) { // import struct Module.Name
		i++
	}
	path, end := r.dotted(i)
	module, _, _ := strings.Cut(path, ".")
	r.imports(syntax.Import{Path: module}, start, end)
	return end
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

func (r *reader) scalaDirective(start, end int) int {
	switch {
	case r.text(start) == "package" && r.text(start+1) == "object": // its members are the package's
		outer, after := r.space, r.statementEnd(start, start, end)
		opener, first, last := r.body(start, after)
		r.enterSpace(strings.TrimPrefix(outer+"."+r.text(start+2), "."), start, min(start+3, after))
		r.code(start+3, opener)
		r.members(first, last)
		r.space = outer
		return after
	case r.text(start) == "package":
		return r.namespace(start, start+1)
	case r.text(start) == "end" && r.kind(start+1) == lex.Word && !r.startsLine(start+1):
		return start + 2
	case !r.among(start, "import export") || r.kind(start+1) != lex.Word:
		return start
	}
	var found []syntax.Import
	i := start
	for i == start || r.text(i) == "," {
		if r.isName(i+1) && r.Current != syntax.Top { // it may be a value
			r.use(syntax.Bare, i+1)
		}
		var path string
		path, i = r.dotted(i + 1)
		switch {
		case r.text(i) == "." && r.text(i+1) == "{":
			for j := i + 2; j < r.next(i+1)-1; j = r.find(j, r.next(i+1)-1, ",") + 1 {
				found = append(found, r.scalaSelector(path+"."+r.text(j), j+1))
			}
			i = r.next(i + 1)
		case r.text(i) == ".":
			found = append(found, r.scalaSelector(path+"._", i))
			i += 2
		default:
			found = append(found, r.scalaSelector(path, i))
			if r.text(i) == "as" {
				i += 2
			}
		}
	}
	for _, imp := range found {
		r.imports(imp, start, i)
	}
	return i
}

// scalaSelector makes the import of one name, which token i may rename.
func (r *reader) scalaSelector(path string, i int) syntax.Import {
	dot := strings.LastIndexByte(path, '.')
	switch name := path[dot+1:]; {
	case name == "_" || name == "*" || name == "given":
		return syntax.Import{Path: path[:max(dot, 0)], Name: syntax.Wildcard}
	case r.among(i, "=> as"):
		return syntax.Import{Path: path, Alias: r.text(i + 1)}
	default:
		return syntax.Import{Path: path, Alias: name}
	}
}
