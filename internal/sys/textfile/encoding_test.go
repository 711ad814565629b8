package textfile

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Each character is given as it is stored. Some have a second byte that looks like ASCII, some are
// one of two spellings of a character, and some do not decode.
var storedCharacters = map[string]map[string]string{
	"gbk":          {"\xd6\xd0": "中", "\x81\x40": "丂", "\xff": StandIn},
	"gb18030":      {"\xd6\xd0": "中", "\x94\x39\xfc\x36": "😀"},
	"shift_jis":    {"\x95\x5c": "表", "\x87\x90": "≒", "\x81\xe0": "≒", "\xb1": "ｱ"},
	"big5":         {"\xb3\x5c": "許", "\x88\x62": "Ê̄"},
	"euc-kr":       {"\xc7\xd1": "한"},
	"windows-1252": {"\xe9": "é", "\x80": "€"},
}

var neverWritten = []string{"\xff", "\x87\x90", "\x88\x62"}

func TestAnEditInAStatedEncodingChangesOnlyItsSpan(t *testing.T) {
	for label, characters := range storedCharacters {
		encoding, err := LookupEncoding(label)
		if err != nil {
			t.Fatal(err)
		}
		rapid.Check(t, func(t *rapid.T) {
			ending := rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "ending")
			draw := func(name string, writable bool) (stored, shown string) {
				pieces := []string{"a", `\`, "@", ending}
				for _, piece := range slices.Sorted(maps.Keys(characters)) {
					if !writable || !slices.Contains(neverWritten, piece) {
						pieces = append(pieces, piece)
					}
				}
				for _, piece := range rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 8).Draw(t, name) {
					stored += piece
					shown += cmp.Or(characters[piece], strings.Replace(piece, ending, "\n", 1))
				}
				return stored, shown
			}
			before, _ := draw("before", false)
			after, _ := draw("after", false)
			storedOld, old := draw("old", true)
			storedNew, with := draw("with", true)
			before = "first" + ending + before

			doc, err := encoding.Decode([]byte(before + "<" + storedOld + ">" + after))
			if err == nil {
				doc, err = doc.Replace(doc.Find("<"+old+">"), "<"+old+">", with)
			}
			if err != nil {
				t.Fatal(err)
			}
			if want := before + storedNew + after; string(doc.Bytes()) != want {
				t.Fatalf("%s: got %q, want %q", label, doc.Bytes(), want)
			}
		})
	}
}

func TestEncodingsByGlob(t *testing.T) {
	e, err := NewEncodings("/p", map[string]string{"*.c": "GB2312", "legacy/**/*.c": "sjis", "legacy/new/": "latin1", "./legacy/ported/*.c": "utf8"})
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"/p/src/a.c": "gbk", "/p/legacy/a.c": "shift_jis", "/p/legacy/new/a.h": "windows-1252", "/p/legacy/ported/a.c": "utf-8",
		"/p/a.h": "utf-8", "/elsewhere/a.c": "utf-8",
	} {
		if got := e.Of(path).String(); got != want {
			t.Errorf("%s is in %s, want %s", path, got, want)
		}
	}
	for glob, label := range map[string]string{"*.c": "klingon", "*.h": "iso-2022-kr", "[": "gbk"} {
		if _, err := NewEncodings("/p", map[string]string{glob: label}); err == nil {
			t.Errorf("%s: %s was accepted", glob, label)
		}
	}
}
