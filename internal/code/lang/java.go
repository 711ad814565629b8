package lang

import (
	"strings"

	binding "github.com/tree-sitter/tree-sitter-java/bindings/go"

	"lathe/internal/code/lang/tree"
	"lathe/internal/code/syntax"
)

func javaGrammar() grammar {
	return grammar{language: binding.Language(), comment: "//", variables: "identifier", rules: rules{
		"class_declaration":           defines(syntax.Class, "", "superclass", "interfaces"),
		"record_declaration":          defines(syntax.Class, "", "interfaces"),
		"enum_declaration":            defines(syntax.Enum, "", "interfaces"),
		"enum_constant":               defines(syntax.Field, ""),
		"interface_declaration":       defines(syntax.Interface, "", ":extends_interfaces"),
		"annotation_type_declaration": defines(syntax.Interface, ""),
		"method_declaration annotation_type_element_declaration":            defines(syntax.Method, "type"),
		"constructor_declaration compact_constructor_declaration":           defines(syntax.Method, ""),
		"field_declaration constant_declaration local_variable_declaration": javaVariables,
		"package_declaration": jvmPackage,
		"import_declaration":  jvmImport,

		"formal_parameter": func(w *walker, n tree.Node) syntax.Ref { // or a record's component
			w.declare(n, n.Find("name"), tree.Node{}, syntax.Variable, w.visit(n.Find("type")))
			return w.visit(n.Find(":modifiers"))
		},
		"resource catch_formal_parameter enhanced_for_statement": local("name", "type", ""),
		"instanceof_expression":                                  local("name", "right", ""),
		"variable_declarator":                                    local("name", "", "value"),
		"type_parameter":                                         typeParameter,
		"lambda_expression":                                      closure("parameters"),
		"block for_statement catch_clause":                       closure(""),
		"identifier type_identifier":                             identifier,
		"this":                                                   self,
		"field_access":                                           member("object", "field"),
		"scoped_identifier":                                      member("scope", "name"),
		"scoped_type_identifier":                                 member("<", ">"),
		"method_reference":                                       javaMethodReference,
		"method_invocation":                                      javaCall,
		"object_creation_expression":                             call(through("type")),
		"cast_expression":                                        through("type"),
		"generic_type parenthesized_expression":                  through("<"),
		"element_value_pair":                                     except("key"),
	}}
}

func javaCall(w *walker, n tree.Node) syntax.Ref {
	name := n.Find("name")
	object := n.Find("object")
	of := syntax.Bare
	if object.Exists() {
		of = w.visit(object)
	}
	// A variable never hides a method of the same name.
	ref := w.Name(of, name.Text())
	if name.Exists() {
		w.Uses = append(w.Uses, syntax.Use{Name: ref, Line: w.At(name.Start()), Call: true})
	}
	w.rest(n, name, object)
	return ref
}

func javaMethodReference(w *walker, n tree.Node) syntax.Ref {
	if n.Find(":new").Exists() {
		return call(through("<"))(w, n)
	}
	return call(member("<", ">"))(w, n)
}

func javaVariables(w *walker, n tree.Node) syntax.Ref {
	w.visit(n.Find(":modifiers"))
	declared := syntax.Unknown
	if t := n.Find("type"); t.Text() != "var" {
		declared = w.visit(t)
	}
	for child := range n.Children() {
		if child.Role() == "declarator" {
			value := child.Find("value")
			w.declare(n, child.Find("name"), value, syntax.Variable, known(declared, w.visit(value)))
		}
	}
	return syntax.Unknown
}

// dotted returns the qualified name in a package or import statement, and its alias if it has one.
func dotted(n tree.Node) (name, alias string) {
	for child := range n.Children() {
		if strings.HasSuffix(child.Type(), "identifier") {
			if name != "" {
				return name, child.Text()
			}
			name = strings.ReplaceAll(strings.Join(strings.Fields(child.Text()), ""), "`", "")
		}
	}
	return name, ""
}

func jvmPackage(w *walker, n tree.Node) syntax.Ref {
	w.Package, _ = dotted(n)
	return syntax.Unknown
}

func jvmImport(w *walker, n tree.Node) syntax.Ref {
	path, alias := dotted(n)
	imp := syntax.Import{Path: path, Alias: alias}
	if either(n.Find(":asterisk"), n.Find(":*")).Exists() {
		imp.Name = syntax.Wildcard
	} else if alias == "" {
		imp.Alias = path[strings.LastIndexByte(path, '.')+1:]
	}
	w.imports(n, imp)
	return syntax.Unknown
}
