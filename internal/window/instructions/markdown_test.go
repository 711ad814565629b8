package instructions

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	text, imports := parse("<!-- @gone\n-->\nSee @a.md, `@code` and @\"b c\" @a.md\n```\n<!-- @fenced -->\n```\n<!-- open")
	if strings.Contains(text, "gone") || !strings.Contains(text, "fenced") || !strings.HasSuffix(text, "<!-- open") || !slices.Equal(imports, []string{"a.md", "b c"}) {
		t.Errorf("got %q and %q", text, imports)
	}
}

func TestMentionsInAPasteAreBounded(t *testing.T) {
	var log strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&log, "@user%d\n", i)
	}
	if names := Mentions(log.String()); len(names) != 1000 {
		t.Errorf("got %d", len(names))
	}
}

func BenchmarkCommentsThatNeverEnd(b *testing.B) {
	source := strings.Repeat("<!-- a\n", 400_000)
	for b.Loop() {
		parse(source)
	}
}

func TestQuotedCodeMentionsNothing(t *testing.T) {
	for _, code := range []string{"```\n+use `@secret`\n```", "``````diff\n ```\n @secret\n``````", "```\n+`\n @secret\n```", "so: ```\n@secret\n```"} {
		if names := Mentions("@a\n" + code + "\nand @b"); !slices.Equal(names, []string{"a", "b"}) {
			t.Errorf("around %q, got %q", code, names)
		}
	}
}

func TestBracketsAroundAMentionAreNotPartOfIt(t *testing.T) {
	names := Mentions("[@a.txt], {@b} (@c) [@d.md](url) @app/[id]/(g)/e.ts [@app/[id]] @1)f")
	if want := []string{"a.txt", "b", "c", "d.md", "app/[id]/(g)/e.ts", "app/[id]", "1)f"}; !slices.Equal(names, want) {
		t.Errorf("got %q", names)
	}
}
