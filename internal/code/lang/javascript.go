package lang

import (
	"cmp"
	"regexp"
	"strings"
	"unsafe"

	binding "github.com/tree-sitter/tree-sitter-typescript/bindings/go"

	"lathe/internal/code/lang/tree"
	"lathe/internal/code/syntax"
)

func typescriptGrammar() grammar { return scriptGrammar(binding.LanguageTypescript()) }

// tsxGrammar reads JavaScript too.
func tsxGrammar() grammar { return scriptGrammar(binding.LanguageTSX()) }

func scriptGrammar(language unsafe.Pointer) grammar {
	reference := regexp.MustCompile(`^///\s*<reference\s+path\s*=\s*["']([^"']+)`)
	return grammar{language: language, comment: "//", variables: "identifier shorthand_property_identifier_pattern", rules: rules{
		"class_declaration abstract_class_declaration class":  defines(syntax.Class, "", ":class_heritage"),
		"interface_declaration":                               defines(syntax.Interface, "", ":extends_type_clause"),
		"enum_declaration":                                    defines(syntax.Enum, ""),
		"enum_body":                                           scriptEnum,
		"type_alias_declaration":                              definition{kind: syntax.Type, name: "name", result: "value"}.rule,
		"internal_module module":                              defines(syntax.Module, ""),
		"function_declaration generator_function_declaration": defines(syntax.Function, "return_type"),
		"method_definition":                                   defines(syntax.Method, "return_type"),
		"function_signature":                                  scriptOverload,
		"method_signature abstract_method_signature":          scriptMember(defines(syntax.Method, "return_type")),
		"property_signature":                                  scriptMember(defines(syntax.Field, "type")),
		"variable_declarator public_field_definition":         scriptVariable,
		"assignment_expression":                               scriptAssignment,
		"pair":                                                scriptPair,
		"import_statement":                                    scriptImport,
		"export_statement":                                    scriptExport,

		"required_parameter optional_parameter":                 scriptParameter,
		"type_parameter":                                        typeParameter,
		"arrow_function function_expression generator_function": closure("parameter"),
		"catch_clause":                                          closure("parameter"),
		"for_in_statement":                                      closure("left"),
		"for_statement function_type":                           closure(""),
		"statement_block":                                       block,
		"type_arguments":                                        opaque,

		"identifier type_identifier shorthand_property_identifier": identifier,
		"this":                   self,
		"member_expression":      member("object", "property"),
		"nested_type_identifier": member("module", "name"),
		"call_expression":        scriptCall,
		"new_expression":         call(through("constructor")),
		"jsx_opening_element jsx_self_closing_element": call(through("name")),
		"jsx_closing_element":                          skip,
		"type_annotation generic_type parenthesized_expression await_expression non_null_expression": through("<"),
		"as_expression": through(">"),
		"comment": func(w *walker, n tree.Node) syntax.Ref {
			if strings.HasPrefix(n.Text(), "///") {
				if m := reference.FindStringSubmatch(n.Text()); m != nil {
					w.imports(n, syntax.Import{Path: m[1], Kind: syntax.ByPath})
				}
			}
			return syntax.Unknown
		},
	}}
}

// scriptMember defines members of named types only, not those of a type written in place.
func scriptMember(define rule) rule {
	return func(w *walker, n tree.Node) syntax.Ref {
		if !w.inBody && w.Current != syntax.Top && w.Symbols[w.Current].Kind < syntax.Module {
			return define(w, n)
		}
		return block(w, n)
	}
}

func scriptOverload(w *walker, n tree.Node) syntax.Ref {
	if symbol := (definition{kind: syntax.Function, name: "name", result: "return_type"}).walk(w, n); symbol != syntax.Top {
		w.Symbols[symbol].Declared = true
	}
	return syntax.Unknown
}

func scriptEnum(w *walker, n tree.Node) syntax.Ref {
	for child := range n.Children() {
		if child.Type() != "comment" {
			w.define(child, either(child.Find("name"), child), tree.Node{}, syntax.Field)
			w.visit(child.Find("value"))
		}
	}
	return syntax.Unknown
}

func scriptParameter(w *walker, n tree.Node) syntax.Ref {
	ref := local("pattern", "type", "value")(w, n)
	if either(n.Find(":accessibility_modifier"), n.Find(":readonly")).Exists() {
		w.field(n, n.Find("pattern"), ref)
	}
	return syntax.Unknown
}

// scriptFunction defines name as a function if value is one.
func scriptFunction(w *walker, n, name, value tree.Node) bool {
	switch value.Type() {
	case "arrow_function", "function_expression", "generator_function":
	default:
		return false
	}
	symbol := w.define(n, name, value.Find("body"), syntax.Function)
	w.inside(symbol, func() {
		w.bind(value.Find("parameter"), syntax.Unknown)
		result := w.visit(value.Find("return_type"))
		w.Symbols[symbol].Type = result
		w.rest(value, value.Find("name"), value.Find("return_type"))
	})
	return true
}

func scriptVariable(w *walker, n tree.Node) syntax.Ref {
	name := n.Find("name")
	value := n.Find("value")
	if scriptRequire(w, n, name, value) {
		return syntax.Unknown
	}
	declared := w.visit(n.Find("type"))
	w.visit(n.Find("decorator"))
	switch {
	case scriptFunction(w, n, name, value):
	case w.inBody || !strings.HasSuffix(name.Type(), "identifier"):
		w.bind(name, known(declared, w.visit(value)))
	default:
		symbol := w.define(n, name, value, syntax.Variable)
		w.inside(symbol, func() {
			ref := known(declared, w.visit(value))
			w.Symbols[symbol].Type = ref
		})
	}
	return syntax.Unknown
}

func scriptPair(w *walker, n tree.Node) syntax.Ref {
	if key := n.Find("key"); w.inBody || key.Type() != "property_identifier" || !scriptFunction(w, n, key, n.Find("value")) {
		w.rest(n)
	}
	return syntax.Unknown
}

// scriptAssignment knows `exports.f = function`, `T.prototype.f = function` and `this.x = value`.
func scriptAssignment(w *walker, n tree.Node) syntax.Ref {
	left := n.Find("left")
	right := n.Find("right")
	owner := left.Find("object").Text()
	name := left.Find("property")
	if left.Text() == "module.exports" {
		name = right.Find("name")
		if target := either(name, right); strings.HasSuffix(target.Type(), "identifier") {
			w.Import(syntax.Import{Name: target.Text(), Alias: "default"}, n.Start(), target.End())
		}
		owner = "exports"
	}
	if !w.inBody && name.Exists() {
		outer, self := w.receiver, w.self
		if owner != "exports" && owner != "module.exports" {
			w.receiver = strings.TrimSuffix(owner, ".prototype")
			w.self = w.Name(syntax.Bare, w.receiver)
		}
		defined := scriptFunction(w, n, name, right)
		w.receiver, w.self = outer, self
		if defined {
			return syntax.Unknown
		}
	}
	w.visit(left)
	ref := w.visit(right)
	if owner == "this" {
		w.field(n, name, ref)
	}
	return ref
}

// required returns the module that a call of require or import names.
func required(n tree.Node) string {
	if n.Type() == "await_expression" {
		n = n.Find("<")
	}
	if callee := n.Find("function").Text(); callee != "require" && callee != "import" {
		return ""
	}
	return literal(firstArgument(n))
}

func scriptCall(w *walker, n tree.Node) syntax.Ref {
	if path := required(n); path != "" {
		w.imports(n, syntax.Import{Path: path})
		return syntax.Unknown
	}
	scriptPatterns(w, n)
	since := len(w.Uses)
	callee := n.Find("function")
	ref := w.visit(callee)
	w.Called(ref, since)
	w.rest(n, callee)
	return ref
}

// scriptRequire handles `x = require("m")` and `{a, b: c} = require("m")`.
func scriptRequire(w *walker, n, name, value tree.Node) bool {
	path := required(value)
	if path == "" {
		return false
	}
	before := len(w.Imports)
	for child := range name.Children() {
		if key, alias := either(child.Find("key"), child), either(child.Find("value"), child); w.isVariable(alias) {
			w.imports(n, syntax.Import{Path: path, Name: key.Text(), Alias: alias.Text()})
		}
	}
	if len(w.Imports) == before {
		w.imports(n, syntax.Import{Path: path, Alias: name.Text()})
	}
	return true
}

func scriptImport(w *walker, n tree.Node) syntax.Ref {
	if clause := n.Find(":import_require_clause"); clause.Exists() {
		w.imports(n, syntax.Import{Path: literal(clause.Find("source")), Alias: clause.Find("<").Text()})
		return syntax.Unknown
	}
	path := literal(n.Find("source"))
	before := len(w.Imports)
	for child := range n.Find(":import_clause").Children() {
		switch child.Type() {
		case "identifier":
			w.imports(n, syntax.Import{Path: path, Name: "default", Alias: child.Text()})
		case "namespace_import":
			w.imports(n, syntax.Import{Path: path, Alias: child.Find("<").Text()})
		case "named_imports":
			scriptSpecifiers(w, n, child, path)
		}
	}
	if len(w.Imports) == before {
		w.imports(n, syntax.Import{Path: path})
	}
	return syntax.Unknown
}

// scriptSpecifiers handles `{a, b as c}`. With no path they rename the file's own names.
func scriptSpecifiers(w *walker, statement, list tree.Node, path string) {
	for specifier := range list.Children() {
		name := specifier.Find("name").Text()
		alias := specifier.Find("alias").Text()
		if name != "" && (path != "" || alias != "") {
			w.Import(syntax.Import{Path: path, Name: name, Alias: cmp.Or(alias, name)}, statement.Start(), statement.End())
		}
	}
}

func scriptExport(w *walker, n tree.Node) syntax.Ref {
	path := literal(n.Find("source"))
	clause := n.Find(":export_clause")
	before := len(w.Imports)
	scriptSpecifiers(w, n, clause, path)
	if path == "" {
		value := either(n.Find("declaration"), n.Find("value"))
		if name := either(value.Find("name"), value); n.Find(":default").Exists() && strings.HasSuffix(name.Type(), "identifier") {
			w.Import(syntax.Import{Name: name.Text(), Alias: "default"}, n.Start(), name.End())
		} else if n.Find(":default").Exists() && scriptFunction(w, n, n.Find(":default"), value) {
			return syntax.Unknown
		}
		w.rest(n)
	} else if len(w.Imports) == before {
		imp := syntax.Import{Path: path, Alias: n.Find(":namespace_export").Find("<").Text()}
		if imp.Alias == "" && !clause.Exists() {
			imp.Name = syntax.Wildcard
		}
		w.imports(n, imp)
	}
	return syntax.Unknown
}
