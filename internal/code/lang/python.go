package lang

import (
	"cmp"
	"strings"

	binding "github.com/tree-sitter/tree-sitter-python/bindings/go"

	"lathe/internal/code/lang/tree"
	"lathe/internal/code/syntax"
)

func pythonGrammar() grammar {
	return grammar{language: binding.Language(), comment: "#", variables: "identifier", rules: rules{
		"class_definition":                       pythonDefinition(definition{syntax.Class, "name", "body", "", []string{"superclasses"}}),
		"function_definition":                    pythonDefinition(definition{syntax.Function, "name", "body", "return_type", nil}),
		"decorated_definition":                   pythonDecorated,
		"type_alias_statement":                   definition{kind: syntax.Type, name: "left"}.rule,
		"import_statement import_from_statement": pythonImport,
		"future_import_statement":                skip,
		"assignment":                             pythonAssignment,
		"parameters lambda_parameters":           pythonParameters,
		"default_parameter":                      local("name", "", "value"),
		"typed_default_parameter":                local("name", "type", "value"),
		"typed_parameter":                        local("<", "type", ""),
		"as_pattern":                             local("alias", "", "<"),
		"for_statement for_in_clause":            local("left", "", ""),
		"lambda":                                 closure(""),
		"identifier":                             identifier,
		"attribute":                              member("object", "attribute"),
		"call":                                   call(through("function")),
		"subscript":                              through("value"),
		"keyword_argument":                       except("name"),
		"type await parenthesized_expression":    through("<"),
	}}
}

// pythonDefinition adds the docstring to a definition.
func pythonDefinition(d definition) rule {
	return func(w *walker, n tree.Node) syntax.Ref {
		symbol := d.walk(w, n)
		if symbol == syntax.Top {
			return syntax.Unknown
		}
		if doc := n.Find("body").Find("<").Find("<"); doc.Type() == "string" {
			w.Symbols[symbol].Doc = syntax.Summary(doc.Find(":string_content").Text())
		}
		return syntax.Unknown
	}
}

func pythonDecorated(w *walker, n tree.Node) syntax.Ref {
	symbol := len(w.Symbols)
	w.rest(n)
	if symbol < len(w.Symbols) {
		w.Symbols[symbol].Start = min(w.Symbols[symbol].Start, w.At(n.Start()))
	}
	return syntax.Unknown
}

func pythonParameters(w *walker, n tree.Node) syntax.Ref {
	w.bind(n, syntax.Unknown)
	if first := n.Find("<").Text(); first == "self" || first == "cls" {
		w.Bind(first, w.self)
	}
	return syntax.Unknown
}

func pythonAssignment(w *walker, n tree.Node) syntax.Ref {
	left := n.Find("left")
	right := n.Find("right")
	ref := known(w.visit(n.Find("type")), w.visit(right))
	switch {
	case left.Type() == "attribute" || left.Type() == "subscript":
		w.visit(left)
		if left.Find("object").Text() == "self" {
			w.field(n, left.Find("attribute"), ref)
		}
	case left.Text() == strings.ToUpper(left.Text()):
		w.declare(n, left, right, syntax.Constant, ref)
	default:
		w.declare(n, left, right, syntax.Variable, ref)
	}
	return ref
}

func pythonImport(w *walker, n tree.Node) syntax.Ref {
	from := strings.ReplaceAll(n.Find("module_name").Text(), " ", "")
	for child := range n.Children() {
		name := either(child.Find("name"), child)
		alias := child.Find("alias").Text()
		switch {
		case child.Type() == "wildcard_import":
			w.imports(n, syntax.Import{Path: from, Name: syntax.Wildcard})
		case child.Role() != "name":
		case from == "":
			w.imports(n, syntax.Import{Path: name.Text(), Alias: alias})
		default:
			w.imports(n, syntax.Import{Path: from, Name: name.Text(), Alias: cmp.Or(alias, name.Text())})
		}
	}
	return syntax.Unknown
}
