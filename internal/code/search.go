package code

import (
	"cmp"
	"math"

	"lathe/internal/code/pack"
	"lathe/internal/code/rank"
	"lathe/internal/sys/wording"
)

// Hit is one result of a search.
type Hit struct {
	Path      string  `json:"path"`
	StartLine int32   `json:"start_line"`
	EndLine   int32   `json:"end_line"`
	Symbol    string  `json:"symbol"`
	Score     float64 `json:"score"`
	Kind      string  `json:"kind,omitempty"`
	Container string  `json:"container,omitempty"`
	Signature string  `json:"signature,omitempty"`
	Detail    string  `json:"detail,omitempty"` // in a pack
}

func hitOf(h rank.Hit) Hit {
	hit := Hit{Path: h.Path, StartLine: h.Start, EndLine: h.End, Score: math.Round(h.Score*1e4) / 1e4}
	if s := h.Symbol; s != nil {
		hit.Symbol = s.Name
		hit.Kind = s.Kind.String()
		hit.Container = s.Container
		hit.Signature = s.Signature
	}
	return hit
}

func (q *question) search() (Answer, error) {
	keep, err := q.scope()
	if err != nil {
		return Answer{}, err
	}
	hits := rank.Search(q.snap, q.Query, cmp.Or(q.Limit, 10), keep)
	data := []Hit{}
	for _, h := range hits {
		data = append(data, hitOf(h))
	}
	a := Answer{Summary: wording.Count(len(hits), "result"), Data: data}
	if !q.Data {
		a.Text, _ = pack.Context(q.Graph, hits, q.Tokens)
	}
	q.accountForSearch(&a, len(hits))
	return a, nil
}

// Packed is the context for a question.
type Packed struct {
	Text   string `json:"text"`
	Tokens int    `json:"tokens"`
	Pieces []Hit  `json:"pieces"`
}

func (q *question) pack() (Answer, error) {
	keep, err := q.scope()
	if err != nil {
		return Answer{}, err
	}
	hits := rank.Search(q.snap, q.Query, min(10+q.Tokens/400, 100), keep)
	text, pieces := pack.Context(q.Graph, pack.WithCallees(q.Graph, hits), q.Tokens)
	data := Packed{text, pack.Tokens(text), []Hit{}}
	for _, p := range pieces {
		hit := hitOf(p.Hit)
		hit.Detail = string(p.Detail)
		data.Pieces = append(data.Pieces, hit)
	}
	a := Answer{Text: text, Summary: wording.Count(len(pieces), "result"), Data: data}
	q.accountForSearch(&a, len(hits))
	return a, nil
}

// evidence gives a rank.Support as its data.
func (q *question) evidence() (Answer, error) {
	support := rank.SupportOf(q.snap, q.Query)
	if pack.NamesAMissingFile(q.Graph, q.Query) { // that it is missing is the answer
		support = rank.Enough
	}
	return Answer{Text: pack.Evidence(q.snap, q.Query, q.Tokens), Data: support}, nil
}

// MappedFile is one file of the project's outline.
type MappedFile struct {
	Path    string       `json:"path"`
	Symbols []Definition `json:"symbols"`
}

func (q *question) outline() (Answer, error) {
	files, err := q.files(q.Path)
	if err != nil {
		return Answer{}, err
	}
	text, shown := pack.Map(q.Graph, files, q.Tokens)
	data := []MappedFile{}
	for _, m := range shown {
		file := MappedFile{m.File.Path, []Definition{}}
		for _, i := range m.Symbols {
			file.Symbols = append(file.Symbols, definitionOf(m.File.Path, &m.File.Syntax().Symbols[i]))
		}
		data = append(data, file)
	}
	return Answer{Text: text, Summary: wording.Count(len(shown), "file"), Data: data}, nil
}
