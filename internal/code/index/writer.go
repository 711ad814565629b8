package index

import (
	"encoding/binary"
	"path"
	"slices"
	"strings"

	"lathe/internal/code/embed"
	"lathe/internal/code/lang"
	"lathe/internal/code/syntax"
	"lathe/internal/code/term"
)

// source is one file on its way into a segment.
type source struct {
	path             string
	version, content uint64
	role             Role
	text             string
	parsed           *syntax.File
}

// writer builds a segment in memory.
type writer struct {
	*inverter
	encoder                   *embed.Encoder // nil with no model
	buf, rows, paths, vectors []byte
	shape                     []byte
	bytes                     int // of source
}

func (w *writer) add(s source) {
	lines := syntax.SplitLines(s.text)
	chunks, owners := divide(s.path, s.parsed, lines)
	length := int32(0)
	if s.role != Skipped {
		length = w.addWords(s, lines, chunks, owners)
		w.addFacts(s, chunks, owners)
		w.endFile(int32(len(w.rows) / rowSize))
	}

	le := binary.LittleEndian
	w.rows = le.AppendUint64(le.AppendUint64(w.rows, s.version), s.content)
	record := func(encode func([]byte) []byte) {
		start := len(w.buf)
		w.rows = le.AppendUint32(w.rows, uint32(start))
		w.buf = seal(encode(w.buf), start)
	}
	record(func(buf []byte) []byte {
		buf = put(buf, int32(len(chunks)))
		for _, c := range chunks {
			last := c.NameLength << 2
			if c.Test {
				last |= 2
			}
			if c.Minor {
				last |= 1
			}
			buf = put(buf, c.Symbol+1, c.Start, c.End-c.Start, c.Length, last)
		}
		return buf
	})
	record(s.parsed.AppendSymbols)
	record(s.parsed.AppendUses)
	record(func(buf []byte) []byte { return w.addVectors(buf, s, lines, chunks) })
	w.paths = append(w.paths, s.path...)
	for _, n := range [...]int{len(w.buf), len(w.paths), len(s.text), int(length), int(s.role)} {
		w.rows = le.AppendUint32(w.rows, uint32(n))
	}
	w.shape = s.parsed.AppendShape(w.shape[:0])
	w.rows = le.AppendUint64(w.rows, Hash(w.shape))
	w.bytes += len(s.text)
}

func (w *writer) addWords(s source, lines *syntax.Lines, chunks []Chunk, owners []int32) (length int32) {
	w.text(strings.TrimSuffix(s.path, path.Ext(s.path)), 0, inPath)
	w.addNames(s, chunks)
	w.addSharedLines(s, lines, chunks, owners)
	for first := int32(1); first <= lines.Count(); {
		owner, last := owners[first], first
		for last < lines.Count() && owners[last+1] == owner {
			last++
		}
		if owner >= 0 {
			c := &chunks[owner]
			words := w.text(lines.Span(first, last), owner, inBody)
			c.Length, length = c.Length+words, length+words
		}
		first = last + 1
	}
	return length
}

func (w *writer) addNames(s source, chunks []Chunk) {
	for i := range chunks {
		if c := &chunks[i]; c.Symbol != syntax.Top {
			symbol := &s.parsed.Symbols[c.Symbol]
			c.NameLength = w.text(symbol.Name, int32(i), inName)
			w.text(symbol.Container[strings.LastIndexByte(symbol.Container, '.')+1:], int32(i), inBody)
		}
	}
}

// addSharedLines gives a definition its part of a line that a later one owns: from its name to the next one's.
func (w *writer) addSharedLines(s source, lines *syntax.Lines, chunks []Chunk, owners []int32) {
	line, rest := int32(0), ""
	for i := 0; i+1 < len(chunks) && chunks[i+1].Symbol != syntax.Top; i++ {
		symbol := &s.parsed.Symbols[chunks[i].Symbol]
		next := &s.parsed.Symbols[chunks[i+1].Symbol]
		if symbol.Line != next.Line || owners[symbol.Line] == int32(i) {
			continue
		}
		if line != symbol.Line {
			line = symbol.Line
			_, rest, _ = strings.Cut(lines.Trimmed(line), symbol.Name)
		}
		var own string
		own, rest, _ = strings.Cut(rest, next.Name)
		chunks[i].Length += w.text(symbol.Name+own, int32(i), inBody)
	}
}

func (w *writer) addFacts(s source, chunks []Chunk, owners []int32) {
	language := lang.Of(s.path)
	next := int32(0) // chunks are in the order of their symbols, though not every symbol has one
	for i := range s.parsed.Symbols {
		symbol := &s.parsed.Symbols[i]
		if language.Has(lang.ImplicitInterfaces) && s.parsed.InInterface(symbol) {
			w.fact(requires(symbol.Name))
		}
		owner := int32(-1)
		if int(next) < len(chunks) && chunks[next].Symbol == int32(i) {
			owner, next = next, next+1
		} else if int(symbol.Line) < len(owners) {
			owner = owners[symbol.Line]
		}
		if owner >= 0 {
			place := inName
			if symbol.Declared || symbol.Kind >= syntax.Field {
				place = inBody
			}
			w.inverter.add(w.id(term.Defines(symbol.Name)), owner, place)
		}
	}
	for _, name := range s.parsed.Names {
		w.fact(term.Uses(name.Text))
	}
	for _, imp := range s.parsed.Imports {
		last := ImportedStem(language, &imp)
		if reexports(imp.Statement, s.path) && imp.Alias != "" && owners[imp.Line] >= 0 {
			w.inverter.add(w.id(term.Defines(imp.Alias)), owners[imp.Line], inBody)
		}
		if imp.Kind == syntax.Everywhere {
			w.fact(term.Imports(everywhere))
		}
		if imp.Kind == syntax.ByPattern {
			w.fact(term.Imports(byPattern))
		}
		w.fact(term.Imports(last))
		w.fact(term.Uses(last))
		if !language.Has(lang.ImportsByPath) {
			for _, part := range PathParts(imp.Path) {
				w.fact(term.Uses(part))
			}
		}
		if imp.Name != "" {
			w.fact(term.Uses(imp.Name))
		}
	}
	if language.Has(lang.DeclaresPackage) {
		w.fact(term.Package(s.parsed.Package))
	}
}

// reexports reports whether an import is there to offer its name to other files.
func reexports(statement, file string) bool {
	starts := func(prefix string) bool { return strings.HasPrefix(statement, prefix) }
	return slices.ContainsFunc(lang.Of(file).Reexports, starts) || strings.HasPrefix(path.Base(file), "__init__.")
}

// finish returns the segment's bytes, which are valid until the next add.
func (w *writer) finish() []byte {
	footer := [footerWords]uint32{fileCount: uint32(len(w.rows) / rowSize)}
	buf, shift, directory := w.appendTo(w.buf)
	footer[bucketBits] = shift
	footer[directoryAt] = directory
	footer[vectorsAt] = uint32(len(buf))
	buf = seal(append(buf, w.vectors...), len(buf))
	footer[tableAt] = uint32(len(buf))
	buf = seal(append(append(buf, w.rows...), w.paths...), len(buf))
	start := len(buf)
	for _, n := range footer {
		buf = binary.LittleEndian.AppendUint32(buf, n)
	}
	buf = seal(buf, start)

	w.reset()
	w.buf = buf[:0]
	w.rows = w.rows[:0]
	w.paths = w.paths[:0]
	w.vectors = w.vectors[:0]
	w.bytes = 0
	return buf
}
