package index

import (
	"strings"

	"lathe/internal/code/embed"
	"lathe/internal/code/syntax"
	"lathe/internal/code/term"
)

// addVectors appends a vector for each chunk to buf, and keeps one for the file.
//
// A file's vector is made of what says its purpose: its name, its doc comments and the names that it
// defines. Its code counts for little, as the mean of so many tokens is much the same in every file.
func (w *writer) addVectors(buf []byte, s source, lines *syntax.Lines, chunks []Chunk) []byte {
	if w.encoder == nil {
		return buf
	}
	title := inWords(Stem(s.path))
	body := make(embed.Vector, w.encoder.Dimensions)
	var names, docs []string
	for _, c := range chunks {
		name := ""
		if c.Symbol != syntax.Top {
			symbol := &s.parsed.Symbols[c.Symbol]
			name = inWords(symbol.Qualified())
			names = append(names, inWords(symbol.Name))
			docs = append(docs, symbol.Doc)
		}
		vector := w.encoder.Encode(title, name, lines.Span(c.Start, c.End))
		body.Add(vector, float32(min(c.Length, 200)))
		buf = vector.AppendQuantized(buf)
	}
	body.Normalize()

	file := make(embed.Vector, w.encoder.Dimensions)
	file.Add(w.encoder.Encode(title), 1)
	file.Add(w.encoder.Encode(docs...), 1)
	file.Add(w.encoder.Encode(names...), 0.5)
	file.Add(body, 0.5)
	w.vectors = file.AppendQuantized(w.vectors)
	return buf
}

// inWords spells an identifier as a model of English knows it: getUserName is "get user name".
func inWords(identifier string) string { return strings.Join(term.Parts(nil, identifier), " ") }
