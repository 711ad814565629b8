package graph

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"lathe/internal/code/index"
	"lathe/internal/code/lang"
	"lathe/internal/code/syntax"
	"lathe/internal/code/term"
	"lathe/internal/sys/parallel"
	"lathe/internal/sys/textfile"
)

// mention is one place where a lead's word is written.
type mention struct {
	lead
	line    int32
	setting lang.Setting
	text    string
}

// follow searches the text of every file that is not listed. A file is settled if all its mentions are
// known to mean something else, and otherwise in doubt at the first that is not. With needsEdge, a use
// of what the homes define is a doubt if no import leads there.
func (g *Graph) follow(leads []lead, listed map[*File]bool, homes []*File, needsEdge bool) (doubts, settled []Doubt) {
	byFile := map[*File][]lead{}
	unindexed := g.snap.Unindexed()
	var files []*File
	for _, l := range leads {
		for _, f := range g.nodes(append(g.snap.Mentioning(l.word), unindexed...)) {
			if listed[f] || l.skip != nil && l.skip(f) {
				continue
			}
			if byFile[f] == nil {
				files = append(files, f)
			}
			byFile[f] = append(byFile[f], l)
		}
	}
	files = slices.DeleteFunc(files, (*File).Hidden)
	mentions := make([][]mention, len(files))
	parallel.Each(len(files), func(i int) {
		mentions[i] = files[i].mentions(byFile[files[i]])
		if slices.ContainsFunc(mentions[i], func(m mention) bool { return m.setting != lang.InComment }) {
			files[i].Syntax()
		}
	})
	for i, f := range files {
		var verdict Doubt
		for _, m := range mentions[i] {
			verdict = (Doubt{f, m.line, g.judge(f, m, homes, needsEdge), m.text})
			if verdict.Reason < Comment {
				break
			}
		}
		switch {
		case verdict.File == nil:
		case verdict.Reason < Comment:
			doubts = append(doubts, verdict)
		default:
			settled = append(settled, verdict)
		}
	}
	return doubts, settled
}

// mentions finds the leads' words in the file.
func (f *File) mentions(leads []lead) (found []mention) {
	text := f.snap.Text(f.ID)
	for _, l := range leads {
		line, counted := int32(1), 0
		for at := indexWord(text, l.word, 0); at >= 0; at = indexWord(text, l.word, at+1) {
			line += int32(strings.Count(text[counted:at], "\n"))
			counted = at
			m := mention{lead: l, line: line}
			if f.Role != index.Skipped && f.isCode() {
				m.setting = f.language.SettingAt(text, at)
			}
			if l.file != nil && !f.namesFile(m, text, at) {
				continue
			}
			if f.Role != index.Skipped {
				m.text = textfile.Printable(lineAround(text, at))
			}
			found = append(found, m)
			if f.Role == index.Skipped || !f.language.Linked() {
				return found // nothing can explain it
			}
		}
	}
	return found
}

func (f *File) isCode() bool { return f.language.Linked() && !f.has(lang.Configuration) }

// namesFile reports whether a mention of a file's name may stand for the file, and is not just a word.
func (f *File) namesFile(m mention, text string, at int) bool {
	switch {
	case f.isCode() && f.Role != index.Skipped && m.setting != lang.InString:
		return false
	case f.language.Family == lang.Other || compound(m.word):
		return true
	}
	after := text[at+len(m.word):]
	if strings.HasPrefix(after, path.Ext(m.file.Path)) && path.Ext(m.file.Path) != "" {
		return true
	}
	// Without its extension, it has to come after its folder or after "./".
	before := strings.TrimRight(text[max(at-200, 0):at], `./\`)
	separated := at > 0 && strings.IndexByte(`./\`, text[at-1]) >= 0
	return separated && (strings.HasSuffix(text[:at], "./") || strings.HasSuffix(before, path.Base(m.file.dir)))
}

// judge says what a mention is, or why that is not known.
func (g *Graph) judge(f *File, m mention, homes []*File, needsEdge bool) Reason {
	switch {
	case m.setting == lang.InComment:
		return Comment
	case f.Role == index.Skipped:
		return NotIndexed
	case !f.Syntax().Parsed:
		return NotParsed
	}
	if reason, written := g.judgeUses(f, m, homes, needsEdge); written {
		return reason
	}
	onLine := func(s *syntax.Symbol) bool { return s.Line == m.line }
	if len(f.named(m.word, onLine))+len(f.named(m.word+"=", onLine)) > 0 { // or its setter
		return Namesake
	}
	for i := range f.parsed.Imports {
		imp := &f.parsed.Imports[i]
		// The names of an import may stand on the lines after its first.
		continued := imp.Line < m.line && (imp.Name == m.word || imp.Alias == m.word) && m.setting == lang.InCode
		switch {
		case imp.Line != m.line && !continued:
		case g.importOf(f, i).dangles():
			return Unresolved
		default:
			return Namesake
		}
	}
	switch {
	case m.setting == lang.InString:
		return Quoted
	case slices.ContainsFunc(f.parsed.Names, func(n syntax.Name) bool { return slices.Contains(m.owners, n.Text) }):
		return Untraced // Point { x } and Point(x=x) set the field as well as read the local
	case f.parsed.HasLocal(m.word):
		return Local
	case strings.HasPrefix(m.text, "package ") || strings.HasPrefix(m.text, "namespace "):
		return Namesake
	}
	return Untraced
}

// judgeUses judges by the uses of the word that the parser found on its line, if there are any.
func (g *Graph) judgeUses(f *File, m mention, homes []*File, needsEdge bool) (_ Reason, written bool) {
	kin := len(homes) == 0 || slices.ContainsFunc(homes, f.kin)
	unreached := func(d Def) bool { return slices.Contains(homes, d.File) && !g.reaches(f, d.File) }
	for _, use := range f.usesOn(m.line) {
		if f.parsed.Names[use.Name].Text != m.word {
			continue
		}
		means := g.meaningOf(f, use.Name)
		if !means.found() && (!means.outside || !kin || means.steps > 0 && g.isResult(f, f.parsed.Names[use.Name].Of)) {
			return Untraced, true
		}
		if needsEdge && !f.has(lang.FixedMembers) && slices.ContainsFunc(means.defs, unreached) {
			return Unimported, true
		}
		written = true
	}
	return Namesake, written
}

// isResult reports whether ref is what a function from outside returned. A generic one may hand back
// a value of the project's own.
func (g *Graph) isResult(f *File, ref syntax.Ref) bool {
	f, ref = g.origin(f, ref)
	return slices.ContainsFunc(f.parsed.Uses, func(u syntax.Use) bool { return u.Name == ref && u.Call })
}

func (f *File) usesOn(line int32) []syntax.Use {
	byLine := func(u syntax.Use, line int32) int { return cmp.Compare(u.Line, line) }
	if f.byLine == nil {
		f.byLine = slices.SortedFunc(slices.Values(f.parsed.Uses), func(a, b syntax.Use) int { return byLine(a, b.Line) })
	}
	start, _ := slices.BinarySearchFunc(f.byLine, line, byLine)
	end, _ := slices.BinarySearchFunc(f.byLine, line+1, byLine)
	return f.byLine[start:end]
}

// reaches reports whether a chain of edges leads from one file to another.
func (g *Graph) reaches(from, to *File) bool {
	seen := map[*File]bool{from: true}
	for queue := one(from); len(queue) > 0 && !seen[to]; queue = queue[1:] {
		for _, e := range g.Imports(queue[0]) {
			if !seen[e.To] {
				seen[e.To] = true
				queue = append(queue, e.To)
			}
		}
	}
	return seen[to]
}

// indexWord returns the first offset, from start on, at which word stands by itself, or -1.
func indexWord(text, word string, start int) int {
	inWord := func(r rune) bool { return r == '_' || unicode.IsLetter(r) && !term.Ideograph(r) || unicode.IsDigit(r) }
	for word != "" {
		i := strings.Index(text[start:], word)
		if i < 0 {
			break
		}
		at := start + i
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at+len(word):])
		if (!inWord(before) || term.AfterEscape(text, at)) && !inWord(after) {
			return at
		}
		start = at + 1
	}
	return -1
}

// lineAround returns a copy of the start of the line that holds offset, cut at a blank so that no
// half of a secret gets past its mask.
func lineAround(text string, offset int) string {
	const most = 120
	line, _, _ := strings.Cut(text[strings.LastIndexByte(text[:offset], '\n')+1:], "\n")
	line = strings.TrimSpace(line)
	if len(line) > most {
		return line[:strings.LastIndexAny(line[:most], " \t")+1] + "…"
	}
	return strings.Clone(line)
}
