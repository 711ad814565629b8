package tool

import "strings"

// Definition is a function, a type or the like in a file. Its lines count from 1.
type Definition struct {
	// Name includes the container: "Server.Start".
	Name string
	// Line holds the name. First and Last include its doc comment.
	Line, First, Last int
}

// Is reports whether a name means the definition, with or without its containers.
func (d Definition) Is(name string) bool {
	name = strings.NewReplacer("::", ".", "#", ".").Replace(name)
	return d.Name == name || strings.HasSuffix(d.Name, "."+name)
}

// Enclosing gives the innermost definition that holds a line and others too, or one with no name.
func Enclosing(definitions []Definition, line int) (inner Definition) {
	for _, d := range definitions {
		if d.First <= line && line <= d.Last && d.Line < d.Last && (inner.Name == "" || d.Last-d.First < inner.Last-inner.First) {
			inner = d
		}
	}
	return inner
}
