package tree

import (
	"strings"
	"testing"

	sitter "github.com/tree-sitter/go-tree-sitter"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
)

func TestFlattenMatchesTheBinding(t *testing.T) {
	const unit = "class A(B):\n    def f(self, x=[1, 2]):\n        return g(x.y\n\nimport é\n"
	g := Load(python.Language())
	for _, text := range []string{"", unit, strings.Repeat(strings.Replace(unit, "y\n", "y)\n", 1), 4000)} { // the last outgrows the arena
		parser := sitter.NewParser()
		if err := parser.SetLanguage(sitter.NewLanguage(python.Language())); err != nil {
			t.Fatal(err)
		}
		want := parser.Parse([]byte(text), nil)
		cursor := want.Walk()
		parsed := g.Parse(t.Context(), text, func(root Node) {
			count := uint(1)
			for n := range root.Descendants() {
				for moved := cursor.GotoFirstChild(); !moved; {
					moved = cursor.GotoNextSibling() || !cursor.GotoParent()
				}
				w := cursor.Node()
				count++
				if n.Type() != w.Kind() || n.Role() != cursor.FieldName() || uint(n.Start()) != w.StartByte() || uint(n.End()) != w.EndByte() {
					t.Fatalf("got %s %q, want %s at %d", n.Type(), n.Text(), w.Kind(), w.StartByte())
				}
			}
			if count != want.RootNode().DescendantCount() {
				t.Errorf("got %d nodes, want %d", count, want.RootNode().DescendantCount())
			}
		})
		if !parsed {
			t.Error("gave up")
		}
		cursor.Close()
		want.Close()
		parser.Close()
	}
}
