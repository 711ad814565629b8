package lang

import (
	"strings"

	binding "github.com/tree-sitter/tree-sitter-ruby/bindings/go"

	"lathe/internal/code/lang/tree"
	"lathe/internal/code/syntax"
)

func rubyGrammar() grammar {
	return grammar{language: binding.Language(), comment: "#", variables: "identifier", rules: rules{
		"class":                   rubyNamespace(syntax.Class),
		"module":                  rubyNamespace(syntax.Module),
		"method singleton_method": defines(syntax.Function, ""),
		"assignment":              rubyAssignment,
		"operator_assignment": func(w *walker, n tree.Node) syntax.Ref {
			rubyTarget(w, n.Find("left"))
			return w.visit(n.Find("right"))
		},
		"method_parameters block_parameters lambda_parameters exception_variable": pattern,
		"block do_block lambda": block,
		"identifier constant":   identifier,
		"self":                  self,
		"scope_resolution":      member("scope", "name"),
		"call":                  rubyCall,
		"instance_variable": func(w *walker, n tree.Node) syntax.Ref {
			return w.Use(w.self, strings.TrimPrefix(n.Text(), "@"), n.Start())
		},
	}}
}

func rubyNamespace(kind syntax.Kind) rule {
	return func(w *walker, n tree.Node) syntax.Ref {
		name := n.Find("name")
		if !name.Exists() {
			return opaque(w, n)
		}
		w.receiver = strings.ReplaceAll(name.Find("scope").Text(), "::", ".")
		symbol := w.define(n, either(name.Find("name"), name), n.Find("body"), kind)
		w.receiver = ""
		w.Symbols[symbol].Signature = w.Trimmed(w.Symbols[symbol].Line) // comments come before the body
		w.inherit(symbol, n.Find("superclass"))
		w.inside(symbol, func() {
			w.self = w.Name(syntax.Bare, w.Symbols[symbol].Name)
			w.visit(n.Find("body"))
		})
		return syntax.Unknown
	}
}

func rubyAssignment(w *walker, n tree.Node) syntax.Ref {
	left := n.Find("left")
	right := n.Find("right")
	ref := w.visit(right)
	switch left.Type() {
	case "constant":
		w.Symbols[w.define(n, left, right, syntax.Constant)].Type = ref
	case "instance_variable":
		w.field(n, left, ref)
	case "identifier", "left_assignment_list":
		w.bind(left, ref)
	default:
		rubyTarget(w, left)
	}
	return ref
}

// rubyTarget walks what is assigned to. `a.name = x` uses the attribute, or else the method `name=`.
func rubyTarget(w *walker, target tree.Node) {
	ref := w.visit(target)
	if target.Type() == "call" && ref >= 0 {
		since, attribute := len(w.Uses), w.Names[ref]
		w.Called(w.Use(attribute.Of, attribute.Text+"=", target.Find("method").Start()), since)
	}
}

func rubyCall(w *walker, n tree.Node) syntax.Ref {
	method := n.Find("method").Text()
	arguments := n.Find("arguments")
	receiver := n.Find("receiver")
	switch {
	case method == "new" && receiver.Exists():
		return call(func(w *walker, n tree.Node) syntax.Ref {
			ref := w.visit(receiver)
			w.rest(n, receiver, n.Find("method"))
			return ref
		})(w, n)
	case receiver.Exists():
	case method == "require" || method == "load" || method == "autoload":
		w.imports(n, syntax.Import{Path: literal(arguments.Find(">"))})
	case method == "require_relative":
		w.imports(n, syntax.Import{Path: literal(arguments.Find("<")), Kind: syntax.ByPath})
	case w.inBody || w.Current == syntax.Top:
	case method == "include" || method == "extend" || method == "prepend":
		w.inherit(w.Current, arguments)
		return syntax.Unknown
	case method == "belongs_to" || method == "has_one" || method == "has_many" || method == "has_and_belongs_to_many":
		rubyAssociation(w, n, strings.HasSuffix(method, "many"))
	case strings.HasPrefix(method, "before_") || strings.HasPrefix(method, "after_") || strings.HasPrefix(method, "around_") ||
		method == "validate" || method == "helper_method":
		for argument := range arguments.Children() {
			if argument.Type() == "simple_symbol" {
				w.Use(w.self, argument.Text()[1:], argument.Start())
			}
		}
	case strings.HasPrefix(method, "attr_"):
		for argument := range arguments.Children() {
			if argument.Type() == "simple_symbol" {
				w.define(n, argument, tree.Node{}, syntax.Field)
			}
		}
	}
	return call(member("receiver", "method"))(w, n)
}

// rubyAssociation defines the field of a Rails model's `has_many :comments`, and uses its class.
func rubyAssociation(w *walker, n tree.Node, plural bool) {
	name := n.Find("arguments").Find("<")
	if name.Type() != "simple_symbol" {
		return
	}
	class := pascalCase(name.Text())
	if plural {
		class = singular(class)
	}
	for option := range n.Find("arguments").Children() {
		if named := literal(option.Find("value")); named != "" && strings.Trim(option.Find("key").Text(), ":") == "class_name" {
			class = named
		}
	}
	ref := syntax.Bare
	for part := range strings.FieldsFuncSeq(class, func(r rune) bool { return r == ':' }) {
		ref = w.Use(ref, part, name.Start())
	}
	if field := w.define(n, name, tree.Node{}, syntax.Field); !plural {
		w.Symbols[field].Type = max(ref, syntax.Unknown)
	}
}

// singular knows the regular plurals of English.
func singular(word string) string {
	for _, ending := range [...][2]string{{"ies", "y"}, {"sses", "ss"}, {"uses", "us"}, {"xes", "x"}, {"ches", "ch"}, {"shes", "sh"}, {"s", ""}} {
		if stem, ok := strings.CutSuffix(word, ending[0]); ok {
			return stem + ending[1]
		}
	}
	return word
}
