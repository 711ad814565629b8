package lang

import (
	"lathe/internal/code/lang/tree"
	"lathe/internal/code/syntax"
)

// The rules that languages share. Their string arguments are selectors for tree.Node.Find.

func skip(*walker, tree.Node) syntax.Ref { return syntax.Unknown }

func identifier(w *walker, n tree.Node) syntax.Ref { return w.use(syntax.Bare, n) }

func self(w *walker, _ tree.Node) syntax.Ref { return w.self }

// opaque walks a node that is no part of an enclosing pattern or list of base types.
func opaque(w *walker, n tree.Node) syntax.Ref {
	w.rest(n)
	return syntax.Unknown
}

// block walks a node whose variables end with it.
func block(w *walker, n tree.Node) syntax.Ref {
	defer w.Leave(w.Enter())
	return opaque(w, n)
}

// closure walks an unnamed function or a loop, with the variables that pattern declares.
func closure(pattern string) rule {
	return func(w *walker, n tree.Node) syntax.Ref {
		inBody := w.inBody
		block := w.Enter()
		variables := n.Find(pattern)
		w.inBody = true
		w.bind(variables, syntax.Unknown)
		w.rest(n, variables)
		w.Leave(block)
		w.inBody = inBody
		return syntax.Unknown
	}
}

// pattern declares the variables in a node.
func pattern(w *walker, n tree.Node) syntax.Ref {
	w.bind(n, syntax.Unknown)
	return syntax.Unknown
}

// through stands for one child: the T of `*T` or `(T) x`.
func through(child string) rule {
	return func(w *walker, n tree.Node) syntax.Ref {
		inner := n.Find(child)
		ref := w.visit(inner)
		w.rest(n, inner)
		return ref
	}
}

// except walks all but a label, such as the name of a keyword argument.
func except(label string) rule {
	return func(w *walker, n tree.Node) syntax.Ref {
		w.rest(n, n.Find(label))
		return syntax.Unknown
	}
}

// member is `object.name`, or a bare name when there is no object.
func member(object, name string) rule {
	return func(w *walker, n tree.Node) syntax.Ref {
		o := n.Find(object)
		m := n.Find(name)
		of := syntax.Bare
		if o.Exists() && o != m {
			of = w.visit(o)
		}
		ref := w.use(of, either(m.Find("name"), m))
		w.rest(m, m.Find("name"), m.Find(":name"))
		w.rest(n, o, m)
		return ref
	}
}

// call marks what a rule stands for as called.
func call(callee rule) rule {
	return func(w *walker, n tree.Node) syntax.Ref {
		since := len(w.Uses)
		ref := callee(w, n)
		w.Called(ref, since)
		return ref
	}
}

// local declares a parameter or a local variable.
func local(name, declared, value string) rule {
	return func(w *walker, n tree.Node) syntax.Ref {
		v := n.Find(name)
		t := n.Find(declared)
		init := n.Find(value)
		ref := known(w.visit(t), w.visit(init))
		w.bind(v, ref)
		w.rest(n, v, t, init)
		return ref
	}
}

// typeParameter declares the T of `<T extends U>`.
func typeParameter(w *walker, n tree.Node) syntax.Ref {
	name := either(n.Find("name"), n.Find("<"))
	w.Bind(name.Text(), syntax.Unknown)
	w.rest(n, name)
	return syntax.Unknown
}

// definition describes a node that defines a symbol.
type definition struct {
	kind       syntax.Kind
	name, body string
	result     string // the type of its value
	bases      []string
}

// defines is the rule for a definition with the usual fields.
func defines(kind syntax.Kind, result string, bases ...string) rule {
	return definition{kind, "name", "body", result, bases}.rule
}

func (d definition) rule(w *walker, n tree.Node) syntax.Ref {
	d.walk(w, n)
	return syntax.Unknown
}

// walk returns the new symbol, or Top if the node has no name.
func (d definition) walk(w *walker, n tree.Node) int32 {
	name := n.Find(d.name)
	if name.Text() == "" {
		block(w, n)
		return syntax.Top
	}
	symbol := w.define(n, name, n.Find(d.body), d.kind)
	handled := append(make([]tree.Node, 0, 6), name, n.Find(d.result), either(n.Find("type_parameters"), n.Find(":type_parameters")))
	defer w.Leave(w.Enter())
	w.visit(handled[2])
	for _, selector := range d.bases {
		handled = append(handled, n.Find(selector))
		w.inherit(symbol, handled[len(handled)-1])
	}
	w.inside(symbol, func() {
		result := w.visit(handled[1])
		w.Symbols[symbol].Type = result
		w.rest(n, handled...)
	})
	return symbol
}
