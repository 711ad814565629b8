package graph

import (
	"slices"
	"strings"

	"lathe/internal/code/lang"
	"lathe/internal/code/syntax"
)

// satisfied returns the methods of one name in the interfaces that any of the types satisfies.
func (g *Graph) satisfied(types []Def, name string) (declared []Def) {
	if len(types) == 0 {
		return nil
	}
	for _, method := range g.requiring(name) {
		wanted := Def{method.File, method.Symbol().Parent}
		if slices.ContainsFunc(types, func(t Def) bool { return g.satisfies(t, wanted) }) {
			declared = append(declared, method)
		}
	}
	return declared
}

// requiring returns the methods of one name in implicit interfaces.
func (g *Graph) requiring(name string) []Def {
	defs, ok := g.required[name]
	if !ok {
		for _, f := range g.loaded(g.snap.Requiring(name)) {
			defs = append(defs, f.named(name, func(s *syntax.Symbol) bool { return f.has(lang.ImplicitInterfaces) && f.parsed.InInterface(s) })...)
		}
		g.required[name] = defs
	}
	return defs
}

// satisfiers returns the types that have every method of an implicit interface.
func (g *Graph) satisfiers(wanted Def) (types []Def) {
	for _, method := range g.methodSet(wanted) {
		for _, other := range g.defining(method.Symbol().Name) {
			for _, t := range g.owners(other) {
				if g.satisfies(t, wanted) {
					types = append(types, t)
				}
			}
		}
	}
	return types
}

func (g *Graph) methodSet(iface Def) (methods []Def) {
	for _, t := range g.withSupertypes([]Def{iface}) {
		symbols := t.File.Syntax().Symbols
		for i := t.Index + 1; int(i) < len(symbols) && symbols[i].Parent == t.Index; i++ {
			methods = append(methods, Def{t.File, i})
		}
	}
	return methods
}

// satisfies compares methods by their names and by how many parameters and results they have.
func (g *Graph) satisfies(t, wanted Def) bool {
	if t.Symbol().Kind == syntax.Interface || !t.File.kin(wanted.File) {
		return false
	}
	fits, ok := g.fitting[[2]Def{t, wanted}]
	if ok {
		return fits
	}
	fits = !slices.ContainsFunc(g.methodSet(wanted), func(method Def) bool {
		return !slices.ContainsFunc(g.memberOf(t, method.Symbol().Name).defs, func(own Def) bool {
			return own.Symbol().Kind == syntax.Method && sameShape(own.Symbol(), method.Symbol())
		})
	})
	g.fitting[[2]Def{t, wanted}] = fits
	return fits
}

// sameShape gives a signature that was cut short the benefit of the doubt.
func sameShape(a, b *syntax.Symbol) bool {
	return strings.HasSuffix(a.Signature, "…") || strings.HasSuffix(b.Signature, "…") || shapeOf(a) == shapeOf(b)
}

// shapeOf counts a method's parameters and its results.
func shapeOf(s *syntax.Symbol) (counts [2]int) {
	_, rest, _ := strings.Cut(s.Signature, s.Name+"(")
	list, depth, inItem := 0, 1, false
	for _, r := range rest {
		switch {
		case r == ' ':
		case r == ',' && depth == 1:
			inItem = false
		case r == ')' && depth == 1 && list == 0:
			list, depth, inItem = 1, 0, false
		case r == '(' && depth == 0 && !inItem: // a list of results
			depth++
		case r == ')' || r == ']' || r == '}':
			depth--
		default:
			if !inItem {
				counts[list]++
			}
			inItem = true
			if r == '(' || r == '[' || r == '{' {
				depth = max(depth, 1) + 1
			}
		}
	}
	return counts
}
