// Package embed runs a static embedding model in process: a text's vector is the mean of its tokens'
// vectors. Those come from a model2vec model, or from the first layer of a BERT model.
package embed

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/unicode/norm"

	"lathe/internal/code/term"
	"lathe/internal/sys/disk"
)

// Model is a compiled model. It is mapped rather than parsed, so that opening it costs a query nothing.
type Model struct {
	ID         string // a hash of what it was compiled from
	Dimensions int
	lowercase  bool
	vocabulary []slot
	rows       []float32
}

// The compiled file is a header, a hash table of the vocabulary, and one row for each token.
type header struct {
	Magic                                [8]byte
	ID                                   [16]byte
	Dimensions, Tokens, Slots, Lowercase uint32
}

type slot struct {
	Key term.Key // 0 is empty
	Row uint64
}

const magic = "lathem2v"

// Open loads a file that Compile wrote.
func Open(path string) (*Model, error) {
	file, err := disk.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // read-only
	var h header
	info, err := file.Stat()
	if err == nil {
		err = binary.Read(file, binary.NativeEndian, &h)
	}
	table := binary.Size(h)
	rows := binary.Size(h) + int(h.Slots)*binary.Size(slot{})
	if err != nil || string(h.Magic[:]) != magic || h.Tokens == 0 || h.Dimensions == 0 || h.Slots <= h.Tokens ||
		info.Size() != int64(rows)+4*int64(h.Tokens)*int64(h.Dimensions) {
		return nil, fmt.Errorf("the embedding model in %s is damaged", path)
	}
	data, err := disk.Load(file, int(info.Size()))
	if err != nil {
		return nil, fmt.Errorf("loading %s: %w", path, err)
	}
	return &Model{
		ID: fmt.Sprintf("%x", h.ID[:6]), Dimensions: int(h.Dimensions), lowercase: h.Lowercase != 0,
		vocabulary: unsafe.Slice((*slot)(unsafe.Pointer(&data[table])), h.Slots),
		rows:       unsafe.Slice((*float32)(unsafe.Pointer(&data[rows])), int(h.Tokens)*int(h.Dimensions)),
	}, nil
}

// find returns the slot that holds token, or the empty one where it would go.
func find(table []slot, token string) *slot {
	key := term.Of(token) | 1
	for i := range table {
		if s := &table[(int(key>>40)+i)%len(table)]; s.Key == key || s.Key == 0 {
			return s
		}
	}
	return &slot{}
}

// Encoder turns text into vectors. It is for one goroutine.
type Encoder struct {
	*Model
	words map[string][]uint32
	sum   Vector
}

// NewEncoder returns an encoder with an empty cache of words.
func (m *Model) NewEncoder() *Encoder {
	return &Encoder{Model: m, words: map[string][]uint32{}, sum: make(Vector, m.Dimensions)}
}

// maxTokens is where model2vec cuts a text.
const maxTokens = 512

// Encode returns the unit vector of the texts taken together. It is valid until the next call.
func (e *Encoder) Encode(texts ...string) Vector {
	clear(e.sum)
	if len(e.words) > 200_000 {
		clear(e.words)
	}
	left := maxTokens
	for _, text := range texts {
		for field := range strings.FieldsSeq(text) {
			if left == 0 {
				break
			}
			tokens, ok := e.words[field]
			if !ok {
				tokens = e.tokenize(field)
				e.words[strings.Clone(field)] = tokens
			}
			for _, row := range tokens[:min(len(tokens), left)] {
				e.sum.Add(e.rows[int(row)*e.Dimensions:], 1)
				left--
			}
		}
	}
	e.sum.Normalize()
	return e.sum
}

// tokenize does what BERT's normaliser and pre-tokeniser do to text with no spaces in it.
func (m *Model) tokenize(field string) (tokens []uint32) {
	if m.lowercase {
		field = strings.ToLower(norm.NFD.String(field))
	}
	var word []byte
	for _, r := range field {
		switch {
		case r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf) || m.lowercase && unicode.Is(unicode.Mn, r):
		case unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r) || r >= 0x3400 && unicode.Is(unicode.Han, r):
			tokens = m.pieces(m.pieces(tokens, string(word)), string(r))
			word = word[:0]
		default:
			word = utf8.AppendRune(word, r)
		}
	}
	return m.pieces(tokens, string(word))
}

// pieces appends a word's WordPiece tokens, or none if some part of it is unknown.
func (m *Model) pieces(tokens []uint32, word string) []uint32 {
	if utf8.RuneCountInString(word) > 100 {
		return tokens
	}
	before, prefix := len(tokens), ""
	for end := len(word); word != ""; {
		if end == 0 {
			return tokens[:before]
		}
		if s := find(m.vocabulary, prefix+word[:end]); s.Key != 0 && s.Row < uint64(len(m.rows)/m.Dimensions) {
			tokens = append(tokens, uint32(s.Row))
			word = word[end:]
			prefix = "##"
			end = len(word)
		} else {
			end--
		}
	}
	return tokens
}

// Vector is a point in a model's space.
type Vector []float32

// Add adds weight times the start of other.
func (v Vector) Add(other Vector, weight float32) {
	other = other[:len(v)]
	for i := range v {
		v[i] += weight * other[i]
	}
}

// Normalize scales the vector to a length of one, unless it is zero.
func (v Vector) Normalize() {
	var square float32
	for _, x := range v {
		square += x * x
	}
	if square > 0 {
		scale := float32(1 / math.Sqrt(float64(square)))
		for i := range v {
			v[i] *= scale
		}
	}
}

// AppendQuantized appends the vector's direction, in one byte for each dimension.
func (v Vector) AppendQuantized(buf []byte) []byte {
	largest := float32(1e-30)
	for _, x := range v {
		largest = max(largest, x, -x)
	}
	for _, x := range v {
		buf = append(buf, byte(int32(x/largest*127+256.5)))
	}
	return buf
}

// Cosine compares a unit vector with the start of a quantized one.
func (v Vector) Cosine(quantized []byte) float64 {
	var dot, square float32
	for i, b := range quantized[:len(v)] {
		x := float32(int8(b))
		dot, square = dot+v[i]*x, square+x*x
	}
	return float64(dot) / math.Sqrt(float64(max(square, 1)))
}
