package lang

import (
	"regexp"
	"strings"
	"sync"
	"unsafe"

	cbinding "github.com/tree-sitter/tree-sitter-c/bindings/go"
	cppbinding "github.com/tree-sitter/tree-sitter-cpp/bindings/go"

	"lathe/internal/code/lang/tree"
	"lathe/internal/code/syntax"
)

func cGrammar() grammar   { return cFamily(cbinding.Language()) }
func cppGrammar() grammar { return cFamily(cppbinding.Language()) }

func cFamily(language unsafe.Pointer) grammar {
	return grammar{language: language, comment: "//", variables: "identifier", prepare: blankMacros, rules: rules{
		"class_specifier":                      cType(syntax.Class),
		"struct_specifier union_specifier":     cType(syntax.Struct),
		"enum_specifier":                       cType(syntax.Enum),
		"enumerator":                           defines(syntax.Field, ""),
		"namespace_definition":                 defines(syntax.Module, ""),
		"alias_declaration concept_definition": defines(syntax.Type, "type"),
		"preproc_function_def":                 definition{kind: syntax.Macro, name: "name", body: "value"}.rule,
		"preproc_def":                          definition{kind: syntax.Constant, name: "name", body: "value"}.rule,
		"function_definition declaration field_declaration type_definition": cDeclaration,
		"parameter_declaration optional_parameter_declaration": func(w *walker, n tree.Node) syntax.Ref {
			name, _ := cDeclarator(n.Find("declarator"))
			w.bind(name, w.visit(n.Find("type")))
			return w.visit(n.Find("default_value"))
		},
		"preproc_include": func(w *walker, n tree.Node) syntax.Ref {
			if path := n.Find("path"); path.Type() == "system_lib_string" {
				w.imports(n, syntax.Import{Path: strings.Trim(path.Text(), "<>")})
			} else {
				w.imports(n, syntax.Import{Path: literal(path), Kind: syntax.ByPath})
			}
			return syntax.Unknown
		},

		"type_parameter_declaration optional_type_parameter_declaration variadic_type_parameter_declaration": typeParameter,
		"compound_statement template_declaration":                                                            block,
		"lambda_expression": closure(""),
		"identifier type_identifier namespace_identifier": identifier,
		"this":                            self,
		"field_expression":                member("argument", "field"),
		"qualified_identifier":            cQualified,
		"call_expression":                 call(through("function")),
		"new_expression":                  call(through("type")),
		"template_type template_function": through("name"),
		"type_descriptor cast_expression": through("type"),
		"pointer_expression parenthesized_expression subscript_expression": through("<"),
	}}
}

// cType defines a type where it has a body. `struct s` alone is a use.
func cType(kind syntax.Kind) rule {
	return func(w *walker, n tree.Node) syntax.Ref {
		name := n.Find("name")
		if !n.Find("body").Exists() {
			return w.visit(name)
		}
		symbol := definition{kind, "name", "body", "", []string{":base_class_clause"}}.walk(w, n)
		if symbol == syntax.Top {
			return syntax.Unknown
		}
		for name.Find("name").Exists() { // a::B<T>
			name = name.Find("name")
		}
		w.Symbols[symbol].Name = name.Text()
		return w.Name(syntax.Bare, name.Text())
	}
}

// cQualified walks a::b::c, which the grammar nests to the right.
func cQualified(w *walker, n tree.Node) syntax.Ref {
	ref := syntax.Bare
	for ; n.Exists(); n = n.Find("name") {
		part := n
		if n.Type() == "qualified_identifier" {
			part = n.Find("scope")
		}
		if part.Exists() {
			ref = w.use(ref, either(part.Find("name"), part))
			w.visit(part.Find("arguments"))
		}
		if part == n {
			break
		}
	}
	return max(ref, syntax.Unknown)
}

// cDeclarator digs the name out of a declarator, and finds its parameters if it declares a function.
func cDeclarator(n tree.Node) (name, parameters tree.Node) {
	for strings.HasSuffix(n.Type(), "_declarator") {
		switch n.Type() {
		case "function_declarator":
			parameters = n.Find("parameters")
		case "pointer_declarator":
			parameters = tree.Node{} // a pointer to a function is a variable
		}
		n = either(n.Find("declarator"), n.Find("<"))
	}
	return n, parameters
}

func cDeclaration(w *walker, n tree.Node) syntax.Ref {
	declared := n.Find("type")
	body := n.Find("body")
	first := len(w.Symbols)
	if name, _ := cDeclarator(n.Find("declarator")); n.Type() == "type_definition" && name.Exists() &&
		declared.Find("body").Exists() && !declared.Find("name").Exists() {
		kind := syntax.Struct
		if declared.Type() == "enum_specifier" {
			kind = syntax.Enum
		}
		w.inside(w.define(n, name, declared.Find("body"), kind), func() { w.visit(declared.Find("body")) })
		return syntax.Unknown
	}
	ref := w.visit(declared)
	for child := range n.Children() {
		if child.Role() != "declarator" {
			continue
		}
		name, parameters := cDeclarator(child)
		switch value := either(child.Find("value"), n.Find("default_value")); {
		case name.Text() == "":
			w.visit(body)
		case n.Type() == "type_definition":
			w.Symbols[w.define(n, name, declared.Find("body"), syntax.Type)].Type = ref
		case body.Exists() || parameters.Exists() && !w.inBody:
			cFunction(w, n, name, parameters, ref)
		default:
			w.visit(parameters)
			w.declare(n, name, value, syntax.Variable, known(ref, w.visit(value)))
		}
	}
	if storage := n.Find(":storage_class_specifier").Text(); first < len(w.Symbols) && storage != "" {
		s := &w.Symbols[first]
		s.Private = storage == "static" && s.Kind != syntax.Method && s.Kind != syntax.Field
		s.Declared = s.Declared || storage == "extern" && !body.Exists()
	}
	return syntax.Unknown
}

func cFunction(w *walker, n, name, parameters tree.Node, result syntax.Ref) {
	self, body := w.self, n.Find("body")
	var owners []string
	for name.Find("name").Exists() {
		if scope := name.Find("scope"); scope.Exists() {
			scope = either(scope.Find("name"), scope)
			owners = append(owners, scope.Text())
			w.self = w.use(syntax.Bare, scope)
		}
		name = name.Find("name")
	}
	if suite, test := parameters.Find("<"), parameters.Find(">"); suite != test && !n.Find("type").Exists() &&
		(name.Text() == "TEST" || strings.HasPrefix(name.Text(), "TEST_")) && len(owners) == 0 { // GoogleTest's TEST_F(Suite, Case)
		owners = []string{suite.Text()}
		name = test
		parameters = tree.Node{}
	}
	w.receiver = strings.Join(owners, ".")
	symbol := w.define(n, name, body, syntax.Function)
	w.receiver = ""
	w.Symbols[symbol].Type, w.Symbols[symbol].Declared = result, !body.Exists()
	w.Symbols[symbol].Name, _, _ = strings.Cut(w.Symbols[symbol].Name, "() ")
	w.inside(symbol, func() {
		w.visit(parameters)
		w.visit(n.Find(":field_initializer_list"))
		w.visit(body)
	})
	w.self = self
}

// lockAnnotation matches Clang's thread-safety macros at the end of a declaration.
var lockAnnotation = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b[A-Z_]*(GUARDED_BY|LOCKS_REQUIRED|LOCKS_EXCLUDED)\([^;{\n]*\) *[;{=]`)
})

// blankMacros blanks the macros that stand where the grammar allows no name, as in `class API Foo`,
// `EXPORT int f()` and a lone `BEGIN_NAMESPACE`. One of them can derail the rest of a file.
func blankMacros(text string) string {
	if strings.Contains(text, "GUARDED_BY(") || strings.Contains(text, "LOCKS_") {
		text = lockAnnotation().ReplaceAllStringFunc(text, func(s string) string { return strings.Repeat(" ", len(s)-1) + s[len(s)-1:] })
	}
	var out []byte
	at, continued := 0, false
	for line := range strings.Lines(text) {
		start, rest := at, strings.TrimSpace(line)
		at += len(line)
		directive := continued || strings.HasPrefix(rest, "#")
		continued = strings.HasSuffix(rest, `\`)
		if directive {
			continue
		}
		for previous := ""; ; {
			word, after := cWord(rest)
			next, beyond := cWord(after)
			if word == "" {
				break
			}
			named := previous == "class" || previous == "struct"
			alone := previous == "" && after == "" && !strings.HasPrefix(line, " ") && !strings.HasPrefix(line, "\t")
			leads := next != "" && (named && (beyond == "" || beyond[0] == '{' || beyond[0] == ':' || strings.HasPrefix(beyond, "final")) ||
				!named && (beyond == "" && next != strings.ToUpper(next) || beyond != "" && strings.IndexByte("(;=,[)", beyond[0]) < 0))
			if (alone || leads) && len(word) > 3 && word == strings.ToUpper(word) && (named || strings.Contains(word, "_")) {
				if out == nil {
					out = []byte(text)
				}
				copy(out[start+len(strings.TrimRight(line, " \t\r\n"))-len(rest):], strings.Repeat(" ", len(word)))
			} else {
				previous = word
			}
			rest = after
		}
	}
	if out == nil {
		return text
	}
	return string(out)
}

// cWord splits off the identifier that starts text, and the spaces after it.
func cWord(text string) (word, rest string) {
	end := 0
	for end < len(text) && (text[end] == '_' || text[end]|0x20 >= 'a' && text[end]|0x20 <= 'z' || end > 0 && text[end] >= '0' && text[end] <= '9') {
		end++
	}
	return text[:end], strings.TrimLeft(text[end:], " \t")
}
