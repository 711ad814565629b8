package lang

import (
	"cmp"
	"strings"
	"unicode"

	binding "github.com/tree-sitter/tree-sitter-rust/bindings/go"

	"lathe/internal/code/lang/tree"
	"lathe/internal/code/syntax"
)

func rustGrammar() grammar {
	return grammar{language: binding.Language(), comment: "//", variables: "identifier shorthand_field_identifier", rules: rules{
		"struct_item union_item":                defines(syntax.Struct, ""),
		"enum_item":                             defines(syntax.Enum, ""),
		"enum_variant":                          defines(syntax.Field, ""),
		"field_declaration":                     defines(syntax.Field, "type"),
		"trait_item":                            defines(syntax.Interface, "", "bounds"),
		"type_item associated_type":             defines(syntax.Type, "type"),
		"function_item function_signature_item": defines(syntax.Function, "return_type"),
		"const_item static_item":                definition{syntax.Constant, "name", "value", "type", nil}.rule,
		"macro_definition":                      definition{kind: syntax.Macro, name: "name", body: ":macro_rule"}.rule,
		"impl_item":                             rustImpl,
		"mod_item":                              rustModule,
		"use_declaration": func(w *walker, n tree.Node) syntax.Ref {
			rustUse(w, n, n.Find("argument"), "")
			return syntax.Unknown
		},
		"extern_crate_declaration": func(w *walker, n tree.Node) syntax.Ref {
			w.imports(n, syntax.Import{Path: "::" + n.Find("name").Text(), Alias: either(n.Find("alias"), n.Find("name")).Text()})
			return syntax.Unknown
		},

		"parameter let_declaration let_condition": local("pattern", "type", "value"),
		"type_parameter":     typeParameter,
		"closure_expression": closure("parameters"),
		"for_expression":     closure("pattern"),
		"match_arm": func(w *walker, n tree.Node) syntax.Ref {
			if text := n.Find("pattern").Text(); text != "" && unicode.IsUpper(rune(text[0])) && w.isVariable(n.Find("pattern").Find("<")) {
				return block(w, n) // a constant or a variant, not a new variable
			}
			return closure("pattern")(w, n)
		},
		"block": block,
		"attribute_item inner_attribute_item visibility_modifier lifetime label": skip,

		"identifier type_identifier crate super": rustName,
		"self":                                   self,
		"field_expression":                       member("value", "field"),
		"scoped_identifier scoped_type_identifier": func(w *walker, n tree.Node) syntax.Ref {
			if path := n.Find("path"); path.Type() == "self" {
				return w.use(w.use(syntax.Bare, path), n.Find("name"))
			}
			return member("path", "name")(w, n)
		},
		"call_expression":            call(through("function")),
		"macro_invocation":           call(through("macro")),
		"token_tree":                 rustTokens,
		"struct_expression":          through("name"),
		"generic_function":           through("function"),
		"dynamic_type abstract_type": through("trait"),
		"generic_type generic_type_with_turbofish reference_type pointer_type type_cast_expression": through("type"),
		"reference_expression": through("value"),
		"try_expression await_expression parenthesized_expression": through("<"),
	}}
}

func rustName(w *walker, n tree.Node) syntax.Ref {
	if n.Text() == "Self" {
		return w.self
	}
	return w.use(syntax.Bare, n)
}

// rustTokens reads the arguments of a macro, which the grammar leaves as tokens, for paths and calls.
func rustTokens(w *walker, n tree.Node) syntax.Ref {
	ref, end := syntax.Unknown, n.Start()
	for child := range n.Children() {
		switch between := strings.TrimSpace(w.Text[end:child.Start()]); {
		case child.Type() == "identifier" && (between == "::" || between == "."):
			ref = w.use(ref, child)
		case child.Type() == "token_tree" && between == "":
			w.Called(ref, max(len(w.Uses)-1, 0))
			w.visit(child)
		default:
			ref = w.visit(child)
		}
		end = child.End()
	}
	return syntax.Unknown
}

func rustImpl(w *walker, n tree.Node) syntax.Ref {
	defer w.Leave(w.Enter())
	self, receiver, inBody := w.self, w.receiver, w.inBody
	w.rest(n, n.Find("trait"), n.Find("type"), n.Find("body"))
	trait := w.visit(n.Find("trait"))
	first := len(w.Symbols)
	w.self = w.visit(n.Find("type"))
	w.inBody = false
	w.receiver = syntax.OneLine(n.Find("type").Text(), 40)
	if w.self >= 0 {
		w.receiver = w.Names[w.self].Text
	}
	w.visit(n.Find("body"))
	for i := first; i < len(w.Symbols) && trait >= 0; i++ {
		if s := &w.Symbols[i]; s.Parent == w.Current && s.Kind.Callable() {
			s.Bases = []syntax.Ref{trait}
		}
	}
	w.self, w.receiver, w.inBody = self, receiver, inBody
	return syntax.Unknown
}

func rustModule(w *walker, n tree.Node) syntax.Ref {
	name := n.Find("name").Text()
	if n.Find("body").Exists() {
		return defines(syntax.Module, "")(w, n)
	}
	imp := syntax.Import{Path: strings.TrimPrefix(name, "r#"), Alias: name, Kind: syntax.Submodule}
	for line := w.At(n.Start()); line == w.At(n.Start()) || strings.HasPrefix(w.Trimmed(line), "#[") && !strings.HasSuffix(w.Trimmed(line), ";"); line-- {
		if rest, ok := strings.CutPrefix(w.Trimmed(line), "#[path"); ok && strings.Count(rest, `"`) >= 2 {
			imp.Path = strings.Split(rest, `"`)[1]
			imp.Kind = syntax.ByPath
		}
	}
	w.imports(n, imp)
	return syntax.Unknown
}

// rustUse gives each leaf of a use tree its own import.
func rustUse(w *walker, statement, n tree.Node, prefix string) {
	join := func(path tree.Node) string {
		if prefix != "" && (path.Text() == "self" || !path.Exists()) {
			return strings.TrimSuffix(prefix, "::")
		}
		return prefix + strings.Join(strings.Fields(path.Text()), "")
	}
	switch n.Type() {
	case "use_list":
		for child := range n.Children() {
			rustUse(w, statement, child, prefix)
		}
	case "scoped_use_list":
		rustUse(w, statement, n.Find("list"), join(n.Find("path"))+"::")
	case "use_wildcard":
		w.imports(statement, syntax.Import{Path: join(n.Find("<")), Name: syntax.Wildcard})
	case "line_comment", "block_comment", "":
	default:
		path := join(n)
		if n.Type() == "use_as_clause" {
			path = join(n.Find("path"))
		}
		w.imports(statement, syntax.Import{Path: path, Alias: cmp.Or(n.Find("alias").Text(), path[strings.LastIndexByte(path, ':')+1:])})
	}
}
