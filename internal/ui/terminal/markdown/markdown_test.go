package markdown

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lathe/internal/ui/terminal/text"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

var marks = strings.NewReplacer("\x1b[1m", "<b>", "\x1b[3m", "<i>", "\x1b[1;3m", "<bi>", "\x1b[4m", "<u>", "\x1b[9m", "<s>", "\x1b[m", "</>")

func shown(rows []text.Line) string {
	var lines []string
	for _, row := range rows {
		lines = append(lines, marks.Replace(text.Colourless.Paint(row, false)))
	}
	return strings.Join(lines, "\n")
}

func TestRender(t *testing.T) {
	for source, want := range map[string]string{
		"**a** *b* ~~c~~":                        "<b>a</> <i>b</> <s>c</>",
		"**a *b***":                              "<b>a </><bi>b</>",
		"**`a**`** \\*x":                         "<b>a**</> *x",
		"是**重点**吗":                               "是<b>重点</>吗",
		"snake_case_name a*b*c":                  "snake_case_name a*b*c",
		"2 * 3 * 4, *.go, *.py":                  "2 * 3 * 4, *.go, *.py",
		"src/*.ts and lib/*.js":                  "src/*.ts and lib/*.js",
		"a/**/*.go b/**/c":                       "a/**/*.go b/**/c",
		"*.ts or x/*, **src/**":                  "*.ts or x/*, <b>src/</>",
		`D:\proj\_x C:\.git\*`:                   `D:\proj\_x C:\.git\*`,
		`a\_b \\host\_c_`:                        `a_b \\host\_c_`,
		"__init__.py in a__b":                    "__init__.py in a__b",
		"f[i](x) [a](b.md)":                      "f[i](x) <u>a</> (b.md)",
		"\n\n# T\n\n\n\nx\r\n":                   "<b>T</>\n\nx",
		"10. one two three four five six":        "10. one two three four\n    five six",
		"> - [x] done":                           "│ ☑ done",
		"- a\n  ```sh\n  # **b** | c\n  ```":     "• a\n  # **b** | c",
		"````\n```\n````":                        "  ```",
		"a | b\nnot a table":                     "a | b\nnot a table",
		"a | n\n--|-:\n中文 | 1\n`x\\|y` | 22 | 3": "<b>a</>      <b>n</>\n────  ──  ─\n中文   1\nx|y   22  3",
		"|a|b|\n|-|-|\n|a long first cell|a long second one|": "a: a long first cell\nb: a long second one",
	} {
		if got := shown(Render(source, 24)); got != want {
			t.Errorf("%q gave\n%s\nwant\n%s", source, got, want)
		}
	}
}

func TestStreamingShowsTheSameText(t *testing.T) {
	pieces := []string{"word ", "longerword ", "中文", "**bold words** ", "`some code` ", "*it* ", "[a b](x.md) ", "\n", "\n\n", "\n- ", "\n## ", "\n|a|b|\n|-|-|\n|1|2|\n", "\n```go\nx\n```\n"}
	rapid.Check(t, func(t *rapid.T) {
		source := []rune(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 60).Draw(t, "pieces"), ""))
		width, step := rapid.IntRange(12, 40).Draw(t, "width"), rapid.IntRange(1, 9).Draw(t, "step")
		var s Stream
		var rows []text.Line
		for at := 0; at < len(source); at += step {
			rows = append(rows, s.Write(string(source[at:min(at+step, len(source))]), width)...)
			s.Pending(width)
		}
		rows = append(rows, s.Close(width)...)
		ink := func(rows []text.Line) string { return strings.ReplaceAll(text.Join(rows...).String(), " ", "") }
		if want := Render(string(source), width); ink(rows) != ink(want) {
			t.Fatalf("got\n%s\nwant\n%s", shown(rows), shown(want))
		}
	})
}

func TestALongParagraphLeavesAsItGrows(t *testing.T) {
	var s Stream
	for range 500 {
		s.Write("some **bold** words and ", 40)
		if len(s.Pending(40)) > 4 {
			t.Fatalf("still held:\n%s", shown(s.Pending(40)))
		}
	}
}

func FuzzRender(f *testing.F) {
	for _, seed := range []string{"|\n|-\n|", "|-|\n|-|", "***", "> > >", "[](", "`", "||\n-|"} {
		f.Add(seed, 1)
	}
	f.Fuzz(func(t *testing.T, source string, width int) {
		for _, row := range Render(source, width%200) {
			if strings.ContainsAny(row.String(), "\x1b\n\r") {
				t.Errorf("%q is not clean", row)
			}
		}
	})
}
