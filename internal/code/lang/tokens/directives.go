package tokens

import (
	"strings"

	"lathe/internal/code/lang/lex"
	"lathe/internal/code/syntax"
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
	i++
	if r.text(i) == "static" {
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

func (r *reader) scalaDirective(start, end int) int {
	switch {
	case r.text(start) == "package" && r.text(start+1) == "object": // its members are the package's
		outer := r.space
		after := r.statementEnd(start, start, end)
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
