package textfile

import (
	"errors"
	"flag"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "2000")
	os.Exit(m.Run())
}

func replace(raw, old, with string) (string, error) {
	doc, err := Decode([]byte(raw))
	if err != nil {
		return "", err
	}
	if doc, err = doc.Replace(doc.Find(old), old, with); err != nil {
		return "", err
	}
	return string(doc.Bytes()), nil
}

func TestReplace(t *testing.T) {
	for name, c := range map[string]struct {
		raw, old, with, want string
		err                  error
	}{
		"CRLF":                    {raw: "a\r\nb\r\nc\r\n", old: "a\nb", with: "x\ny\nz", want: "x\r\ny\r\nz\r\nc\r\n"},
		"mixed":                   {raw: "a\nb\r\nc\nd\r\n", old: "b\nc\n", with: "B\nC\n", want: "a\nB\r\nC\nd\r\n"},
		"mixed, line put first":   {raw: "a\nb\r\nc\n", old: "b\nc\n", with: "n\nb\nc\n", want: "a\nn\r\nb\r\nc\n"},
		"mixed, line removed":     {raw: "a\r\nb\nc\r\n", old: "a\nb\nc\n", with: "b\nc\n", want: "b\nc\r\n"},
		"no final newline":        {raw: "a\r\nb", old: "a\nb", with: "A\nB", want: "A\r\nB"},
		"last line split":         {raw: "a\r\nb", old: "b", with: "b\nc", want: "a\r\nb\r\nc"},
		"starts with a newline":   {raw: "a\r\nb\r\n", old: "\nb", with: "", want: "a\r\n"},
		"CR spelled out":          {raw: "a\r\nb\r\n", old: "\r\n", with: "\n", want: "a\nb\n"},
		"CRLF in new text":        {raw: "a\r\n", old: "a", with: "a\r\nb", want: "a\r\nb\r\n"},
		"bare CR":                 {raw: "a\rb\rc\r", old: "a\nb", with: "x\ny\nz", want: "x\ry\rz\rc\r"},
		"bare CR, spelled out":    {raw: "a\rb\r", old: "\r", with: "\n", want: "a\nb\n"},
		"a CR within a line":      {raw: "a\rb\nc\n", old: "a\nb", with: "x", want: "a\rb\nc\n"},
		"a NUL in a string":       {raw: "const separator = '\x00'; a < b", old: "<", with: "<=", want: "const separator = '\x00'; a <= b"},
		"overlapping":             {raw: "aaaaa", old: "aa", with: "b", want: "bba"},
		"Latin-1":                 {raw: "// caf\xe9\na < b", old: "<", with: "<=", want: "// caf\xe9\na <= b"},
		"GBK":                     {raw: "// \xd6\xd0\xce\xc4\r\na < b", old: "<", with: "<=", want: "// \xd6\xd0\xce\xc4\r\na <= b"},
		"Shift-JIS":               {raw: "// \x95\x5c\x8e\xa6\na < b", old: "<", with: "<=", want: "// \x95\x5c\x8e\xa6\na <= b"},
		"half a character":        {raw: "\x95\x5c a\\b", old: `\`, with: "/", err: ErrSplit},
		"stand-in copied":         {raw: "caf\xe9 x", old: "x", with: StandIn, err: ErrStandIn},
		"encodings mixed":         {raw: "caf\xe9 x", old: "x", with: "é", err: ErrMixed},
		"a true U+FFFD":           {raw: StandIn + "x", old: StandIn, with: "é", want: "éx"},
		"lone surrogate":          {raw: "\xff\xfe\x00\xd8a\x00b\x00", old: "b", with: "c", want: "\xff\xfe\x00\xd8a\x00c\x00"},
		"UTF-16 with an odd byte": {raw: "\xff\xfea\x00b", old: "a", with: "c", want: "\xff\xfec\x00b"},
	} {
		if got, err := replace(c.raw, c.old, c.with); got != c.want || !errors.Is(err, c.err) {
			t.Errorf("%s: got %q, %v; want %q, %v", name, got, err, c.want, c.err)
		}
	}
}

func TestBytesOutsideTheSpanNeverChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		bom := rapid.SampledFrom([]string{"", bomUTF8, bomLE, bomBE}).Draw(t, "bom")
		inside := []string{"a", "b ", "\t", "\n", "\r\n"}
		outside := append([]string{"é", "中", "😀", "\rx\n"}, inside...)
		encode := func(s string) string { return s }
		if order, wide := map[string]unicode.Endianness{bomLE: unicode.LittleEndian, bomBE: unicode.BigEndian}[bom]; wide {
			encode = func(s string) string {
				s, _ = unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(s)
				return s
			}
		} else {
			outside = append(outside, "\xe9", "\x95\x5c", "\xd6\xd0")
		}
		text := func(label string, pieces []string) string {
			return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12).Draw(t, label), "")
		}
		before, after := bom+encode(text("before", outside)), encode(text("after", outside))
		span, with := "<"+text("span", inside)+">", toLF(text("with", inside))

		got, err := replace(before+encode(span)+after, toLF(span), with)
		if err != nil {
			t.Fatal(err)
		}
		middle, startKept := strings.CutPrefix(got, before)
		middle, endKept := strings.CutSuffix(middle, after)
		if !startKept || !endKept {
			t.Fatalf("bytes outside the span changed: %q", got)
		}
		middle = string(Unmark([]byte(bom + middle)))
		if toLF(middle) != with {
			t.Fatalf("the span became %q, want %q", middle, with)
		}
		crlf := func(s string) int { return strings.Count(s, "\r\n") }
		lf := func(s string) int { return strings.Count(s, "\n") - crlf(s) }
		if crlf(span) > 0 && lf(span) == 0 && lf(middle) > 0 || lf(span) > 0 && crlf(span) == 0 && crlf(middle) > 0 {
			t.Fatalf("%q has an ending that %q had not", middle, span)
		}
	})
}

func TestRewriteKeepsTheForm(t *testing.T) {
	for raw, want := range map[string]string{
		"":                       "x\ny\n",
		"a\rb\r":                 "x\ry\r",
		"a\r\n":                  "x\r\ny\r\n",
		"x\r\ny\n":               "x\r\ny\n",
		bomUTF8 + "a":            bomUTF8 + "x\ny\n",
		bomBE + "\x00\r\x00\x0a": bomBE + "\x00x\x00\r\x00\n\x00y\x00\r\x00\n",
	} {
		doc, err := Decode([]byte(raw))
		if err == nil {
			doc, err = doc.Rewrite("x\ny\n")
		}
		if err != nil || string(doc.Bytes()) != want {
			t.Errorf("%q became %+v, %v; want %q", raw, doc, err, want)
		}
	}
}
