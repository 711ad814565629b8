package lang

import (
	"slices"
	"strings"
)

// Setting is the sort of text that a word stands in.
type Setting uint8

// The settings.
const (
	InCode Setting = iota
	InString
	InComment
)

// SettingAt tells what the byte at offset is part of. It reads only that line, and the start of a
// block comment above it, so nothing odd earlier in the file can make code pass for a comment. The
// inner lines of a long string therefore count as code.
func (l *Language) SettingAt(text string, offset int) Setting {
	start := strings.LastIndexByte(text[:offset], '\n') + 1
	blocks := slices.Contains(l.Comments, "//")
	if blocks && inBlockComment(text, start) {
		end := strings.Index(text[start:offset], "*/")
		if end < 0 {
			return InComment
		}
		start += end + len("*/")
	}
	var quote byte
	for i := start; i < offset; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'' || c == '`':
			quote = c
		case l.startsComment(text, i):
			return InComment
		case blocks && strings.HasPrefix(text[i:], "/*"):
			end := strings.Index(text[i:offset], "*/")
			if end < 0 {
				return InComment
			}
			i += end + 1
		}
	}
	if quote != 0 {
		return InString
	}
	return InCode
}

// startsComment wants a blank before the mark, which a URL or a colour in a long string has not.
func (l *Language) startsComment(text string, i int) bool {
	if i > 0 && text[i-1] > ' ' {
		return false
	}
	return slices.ContainsFunc(l.Comments, func(mark string) bool { return strings.HasPrefix(text[i:], mark) })
}

// inBlockComment reports whether offset is inside a comment whose "/*" starts a line.
func inBlockComment(text string, offset int) bool {
	const longest = 32 << 10
	before := text[max(offset-longest, 0):offset]
	open := strings.LastIndex(before, "/*")
	if open < 0 || strings.Contains(before[open+1:], "*/") {
		return false
	}
	return strings.TrimSpace(before[strings.LastIndexByte(before[:open], '\n')+1:open]) == ""
}
