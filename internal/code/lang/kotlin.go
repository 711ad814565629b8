package lang

import (
	"strings"

	binding "github.com/tree-sitter-grammars/tree-sitter-kotlin/bindings/go"

	"lathe/internal/code/lang/tree"
	"lathe/internal/code/syntax"
)

func kotlinGrammar() grammar {
	return grammar{language: binding.Language(), comment: "//", variables: "identifier", rules: rules{
		"class_declaration object_declaration": kotlinClass,
		"function_declaration":                 kotlinFunction,
		"property_declaration":                 kotlinProperty,
		"type_alias":                           definition{kind: syntax.Type, name: "type", result: ":user_type"}.rule,
		"enum_entry":                           definition{kind: syntax.Field, name: ":identifier", body: ":class_body"}.rule,
		"package_header":                       jvmPackage,
		"import":                               jvmImport,

		"class_parameter": func(w *walker, n tree.Node) syntax.Ref {
			name := n.Find(":identifier")
			ref := w.visit(kotlinType(n))
			w.rest(n, name, kotlinType(n))
			if either(n.Find(":val"), n.Find(":var")).Exists() {
				w.declare(n, name, tree.Node{}, syntax.Variable, ref)
			} else {
				w.bind(name, ref)
			}
			return syntax.Unknown
		},
		"parameter variable_declaration": func(w *walker, n tree.Node) syntax.Ref {
			w.bind(n.Find(":identifier"), w.visit(kotlinType(n)))
			w.rest(n, n.Find(":identifier"), kotlinType(n))
			return syntax.Unknown
		},
		"type_parameter": typeParameter,
		"block lambda_literal anonymous_function for_statement secondary_constructor getter setter": closure(""),
		"catch_block": closure(":identifier"),

		"identifier":      identifier,
		"this_expression": self,
		"user_type": func(w *walker, n tree.Node) syntax.Ref {
			ref := syntax.Bare
			for child := range n.Children() {
				if child.Type() == "identifier" {
					ref = w.use(ref, child)
				} else {
					w.visit(child)
				}
			}
			return max(ref, syntax.Unknown)
		},
		"navigation_expression callable_reference":                   member("<", ">"),
		"call_expression constructor_invocation":                     call(through("<")),
		"nullable_type parenthesized_expression explicit_delegation": through("<"),
		"as_expression": through(">"),
		"value_argument": func(w *walker, n tree.Node) syntax.Ref {
			if n.Find(":=").Exists() {
				return except("<")(w, n)
			}
			return opaque(w, n)
		},
	}}
}

func kotlinType(n tree.Node) tree.Node { return either(n.Find(":user_type"), n.Find(":nullable_type")) }

func kotlinClass(w *walker, n tree.Node) syntax.Ref {
	d := definition{syntax.Class, "name", ":class_body", "", []string{":delegation_specifiers"}}
	if n.Find(":interface").Exists() {
		d.kind = syntax.Interface
	} else if n.Find(":enum_class_body").Exists() {
		d.kind, d.body = syntax.Enum, ":enum_class_body"
	}
	kotlinVisibility(w, n, d.walk(w, n))
	return syntax.Unknown
}

func kotlinFunction(w *walker, n tree.Node) syntax.Ref {
	d := definition{kind: syntax.Function, name: "name", body: ":function_body"}
	// A type before the name is an extension's receiver, not the result.
	if t, name := n.Find(":user_type"), n.Find("name"); t.Exists() && name.Exists() && t.Start() > name.Start() {
		d.result = ":user_type"
	}
	kotlinVisibility(w, n, d.walk(w, n))
	return syntax.Unknown
}

func kotlinProperty(w *walker, n tree.Node) syntax.Ref {
	variable := n.Find(":variable_declaration")
	last := n.Find(">")
	if !variable.Exists() {
		return opaque(w, n)
	}
	name := variable.Find(":identifier")
	ref := w.visit(kotlinType(variable))
	w.rest(variable, name, kotlinType(variable))
	w.rest(n, variable, last)
	if last == variable {
		last = tree.Node{}
	}
	ref = known(ref, w.visit(last))
	before := int32(len(w.Symbols))
	w.declare(n, name, last, syntax.Variable, ref)
	if int(before) < len(w.Symbols) {
		kotlinVisibility(w, n, before)
	}
	return syntax.Unknown
}

func kotlinVisibility(w *walker, n tree.Node, symbol int32) {
	if symbol != syntax.Top {
		w.Symbols[symbol].Private = strings.HasPrefix(n.Find(":modifiers").Find(":visibility_modifier").Text(), "private")
	}
}
