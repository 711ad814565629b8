package lang

import (
	"cmp"
	"strings"

	binding "github.com/tree-sitter/tree-sitter-php/bindings/go"

	"lathe/internal/code/lang/tree"
	"lathe/internal/code/syntax"
)

func phpGrammar() grammar {
	return grammar{language: binding.LanguagePHP(), comment: "//", variables: "variable_name", sigil: "$", rules: rules{
		"class_declaration trait_declaration":    defines(syntax.Class, "", ":base_clause", ":class_interface_clause"),
		"interface_declaration":                  defines(syntax.Interface, "", ":base_clause"),
		"enum_declaration":                       defines(syntax.Enum, "", ":class_interface_clause"),
		"enum_case":                              defines(syntax.Field, ""),
		"function_definition method_declaration": defines(syntax.Function, "return_type"),
		"const_element":                          definition{kind: syntax.Constant, name: "<", body: ">"}.rule,
		"property_declaration": func(w *walker, n tree.Node) syntax.Ref {
			ref := w.visit(n.Find("type"))
			for child := range n.Children() {
				if child.Type() == "property_element" {
					w.declare(n, child.Find("name"), child.Find("default_value"), syntax.Field, ref)
					w.visit(child.Find("default_value"))
				}
			}
			return w.visit(n.Find("attributes"))
		},
		"use_declaration": func(w *walker, n tree.Node) syntax.Ref { // a trait
			if w.Current != syntax.Top {
				w.inherit(w.Current, n)
			}
			return syntax.Unknown
		},
		"namespace_definition": func(w *walker, n tree.Node) syntax.Ref {
			w.Package = cmp.Or(w.Package, phpDotted(n.Find("name").Text()))
			return w.visit(n.Find("body"))
		},
		"namespace_use_declaration": phpUse,
		"require_expression require_once_expression include_expression include_once_expression": func(w *walker, n tree.Node) syntax.Ref {
			w.imports(n, syntax.Import{Path: phpPath(n.Find("<")), Kind: syntax.ByPath})
			return opaque(w, n)
		},

		"simple_parameter variadic_parameter": local("name", "type", "default_value"),
		"property_promotion_parameter": func(w *walker, n tree.Node) syntax.Ref {
			w.field(n, n.Find("name"), local("name", "type", "default_value")(w, n))
			return syntax.Unknown
		},
		"assignment_expression": func(w *walker, n tree.Node) syntax.Ref {
			if w.isVariable(n.Find("left")) {
				return local("left", "", "right")(w, n)
			}
			return opaque(w, n)
		},
		"anonymous_function arrow_function": closure(""),
		"variable_name": func(w *walker, n tree.Node) syntax.Ref {
			if n.Text() == "$this" {
				return w.self
			} else if w.IsLocal(n.Text()) {
				return w.use(syntax.Bare, n)
			}
			return syntax.Unknown
		},
		"name":           identifier,
		"relative_scope": self,
		"qualified_name": func(w *walker, n tree.Node) syntax.Ref {
			ref := syntax.Bare
			for part := range strings.SplitSeq(n.Text(), `\`) {
				ref = w.Use(ref, cmp.Or(part, `\`), n.Start())
			}
			return ref
		},
		"member_access_expression nullsafe_member_access_expression": member("object", "name"),
		"member_call_expression nullsafe_member_call_expression":     call(member("object", "name")),
		"scoped_call_expression":                                     call(member("scope", "name")),
		"class_constant_access_expression":                           member("<", ">"),
		"function_call_expression object_creation_expression":        call(through("<")),
		"named_type optional_type parenthesized_expression":          through("<"),
		"argument": except("name"),
	}}
}

func phpDotted(name string) string { return strings.ReplaceAll(strings.Trim(name, `\`), `\`, ".") }

func phpUse(w *walker, n tree.Node) syntax.Ref {
	prefix := ""
	if n.Find("body").Exists() {
		prefix = n.Find(":namespace_name").Text() + `\`
	}
	for clause := range either(n.Find("body"), n).Children() {
		if clause.Type() == "namespace_use_clause" {
			path := phpDotted(prefix + clause.Find("<").Text())
			w.imports(n, syntax.Import{Path: path, Alias: cmp.Or(clause.Find("alias").Text(), path[strings.LastIndexByte(path, '.')+1:])})
		}
	}
	return syntax.Unknown
}

// phpPath works out a path built from strings, __DIR__ and dirname, relative to the file's folder.
func phpPath(n tree.Node) string {
	switch {
	case n.Text() == "__DIR__" || n.Text() == "dirname(__FILE__)":
		return "."
	case n.Text() == "dirname(__DIR__)":
		return ".."
	case n.Type() == "parenthesized_expression":
		return phpPath(n.Find("<"))
	case n.Type() == "binary_expression":
		if left, right := phpPath(n.Find("left")), phpPath(n.Find("right")); left != "" && right != "" {
			return left + right
		}
	}
	return literal(n)
}
