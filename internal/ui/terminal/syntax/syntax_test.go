package syntax

import (
	"strings"
	"testing"

	"lathe/internal/ui/terminal/text"
)

func TestLines(t *testing.T) {
	marks := strings.NewReplacer("\x1b[35m", "K(", "\x1b[32m", "S(", "\x1b[31m", "N(", "\x1b[2m", "C(", "\x1b[m", ")")
	for _, c := range [][3]string{
		{"a/b.go", `if x.type == "a\"if" { // for`, `K(if) x.type == S("a\"if") { C(// for)`},
		{"go", "/* a\nb */ x1 = 12", "C(/* a)\nC(b */) x1 = N(12)"},
		{"Python", "'''a\nif''' or None", "S('''a)\nS(if''') K(or) N(None)"},
		{"sh", "echo $# it's\nfi # x", "echo $# it's\nK(fi) C(# x)"},
		{"sql", "SELECT a", "K(SELECT) a"},
		{"notes.txt", "if 1", "if 1"},
		{"", "if 1", "if 1"},
	} {
		lexer, lines := For(c[0]), strings.Split(c[1], "\n")
		for i, line := range lines {
			lines[i] = marks.Replace(text.Basic.Paint(lexer.Line(line), false))
		}
		if got := strings.Join(lines, "\n"); got != c[2] {
			t.Errorf("%s: got %q, want %q", c[0], got, c[2])
		}
	}
}
