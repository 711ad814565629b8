// Package term turns text into the terms that the index stores and a query looks up.
package term

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Key is the hash by which a term is stored.
type Key uint64

// Of returns the key of a word of the text, as Split gives it.
func Of(word string) Key { return hash(0, word) }

// Defines is the key of the files that define name.
func Defines(name string) Key { return hash('=', name) }

// Uses is the key of the files that use or import name.
func Uses(name string) Key { return hash('>', name) }

// Package is the key of the files that declare a package.
func Package(name string) Key { return hash('@', name) }

// Imports is the key of the files that import a module whose path ends in stem.
func Imports(stem string) Key { return hash('<', stem) }

// hash is FNV-1a, with a last mix so that the top bits can pick a bucket.
func hash(space byte, text string) Key {
	const prime = 1099511628211
	h := (14695981039346656037 ^ uint64(space)) * prime
	for i := range len(text) {
		h = (h ^ uint64(text[i])) * prime
	}
	return Key((h ^ h>>32) * 0x9E3779B97F4A7C15)
}

// InWord reports whether a byte belongs to a run that Split takes apart.
func InWord(b byte) bool { return wordBytes[b>>6]>>(b&63)&1 != 0 }

// Digits, letters, the underscore and everything outside ASCII.
var wordBytes = [4]uint64{0x03FF << 48, 0x07FFFFFE87FFFFFE, 1<<64 - 1, 1<<64 - 1}

// AfterEscape reports whether text[:at] ends in \n, \r or \t as a string spells them. A word may then
// start at that offset, although a letter comes before it.
func AfterEscape(text string, at int) bool {
	return at >= 2 && text[at-2] == '\\' && strings.IndexByte("nrt", text[at-1]) >= 0
}

// Words returns the runs of text that Split takes apart.
func Words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r < utf8.RuneSelf && !InWord(byte(r)) })
}

// Parts appends the lower-case words in an identifier: parseHTTPHeader2 has parse, http and header2.
// Chinese and Japanese have no spaces, so each character counts, and so does each pair.
func Parts(parts []string, text string) []string {
	start, previous := -1, rune(0)
	cut := func(end int) {
		if start >= 0 {
			parts = append(parts, strings.ToLower(text[start:end]))
		}
		start = -1
	}
	for i, r := range text {
		switch {
		case Ideograph(r):
			cut(i)
			end := i + utf8.RuneLen(r)
			if Ideograph(previous) {
				parts = append(parts, text[i-utf8.RuneLen(previous):end])
			}
			parts = append(parts, text[i:end])
		case unicode.IsUpper(r):
			next := text[i+utf8.RuneLen(r):]
			plural := strings.HasPrefix(next, "s") && (len(next) == 1 || !isLower(next[1])) // URLs
			if !unicode.IsUpper(previous) || next != "" && isLower(next[0]) && !plural {
				cut(i)
			}
			fallthrough
		case unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r):
			if start < 0 {
				start = i
			}
		default:
			cut(i)
		}
		previous = r
	}
	cut(len(text))
	return parts
}

func isLower(b byte) bool { return 'a' <= b && b <= 'z' }

// Ideograph reports whether r belongs to a script that is searched by characters rather than words.
func Ideograph(r rune) bool {
	return r >= 0x1100 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}

// Split appends the terms of one run of word bytes: the stem of each part, each pair of neighbouring
// parts joined, and the whole. So "user name", username and getUserName all share a term.
func Split(terms []string, word string) []string {
	if word[0] <= '9' && len(word) > 5 {
		return terms // a long number
	}
	var room [8]string
	parts := Parts(room[:0], word)
	ascii := !strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf })
	if ascii && len(word) > 24 && len(parts) > len(word)/3 || ascii && len(word) > 100 {
		return terms // a hash or encoded data
	}
	for i, part := range parts {
		if len(part) > 1 {
			terms = append(terms, Stem(part))
		}
		if letters := strings.TrimRight(part, "0123456789"); len(letters) > 2 && letters != part {
			terms = append(terms, Stem(letters))
		}
		if i > 0 && ascii {
			terms = append(terms, Stem(parts[i-1]+part))
		}
	}
	if len(parts) > 2 && ascii {
		terms = append(terms, Stem(strings.Join(parts, "")))
	}
	return terms
}
