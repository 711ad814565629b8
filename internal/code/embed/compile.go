package embed

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"lathe/internal/code/term"
)

// Compile turns a model's tokenizer.json and model.safetensors into the file that Open reads.
func Compile(tokenizerJSON, safetensors []byte) ([]byte, error) {
	var tokenizer struct {
		Normalizer struct {
			Lowercase   bool
			Normalizers []struct {
				Type      string
				Lowercase bool
			}
		}
		Model struct {
			Type    string
			Unknown string `json:"unk_token"`
			Vocab   json.RawMessage
		}
	}
	var vocabulary map[string]int
	if err := json.Unmarshal(tokenizerJSON, &tokenizer); err != nil {
		return nil, fmt.Errorf("tokenizer.json: %w", err)
	}
	if tokenizer.Model.Type != "WordPiece" || json.Unmarshal(tokenizer.Model.Vocab, &vocabulary) != nil || len(vocabulary) == 0 {
		return nil, fmt.Errorf("tokenizer.json holds a %q tokenizer, and lathe reads only WordPiece", tokenizer.Model.Type)
	}
	rows, dimensions, err := readRows(safetensors)
	if err != nil {
		return nil, fmt.Errorf("model.safetensors: %w", err)
	}

	h := header{Dimensions: uint32(dimensions), Tokens: uint32(len(rows) / dimensions), Slots: uint32(2*max(len(vocabulary), len(rows)/dimensions) + 1)}
	copy(h.Magic[:], magic)
	sum := sha256.Sum256(append(bytes.Clone(tokenizerJSON), safetensors...))
	copy(h.ID[:], sum[:])
	if tokenizer.Normalizer.Lowercase {
		h.Lowercase = 1
	}
	for _, n := range tokenizer.Normalizer.Normalizers {
		if n.Lowercase || n.Type == "Lowercase" {
			h.Lowercase = 1
		}
	}
	table := make([]slot, h.Slots)
	for token, row := range vocabulary {
		if row < 0 || row >= int(h.Tokens) {
			return nil, errors.New("the tokenizer has more tokens than the model has vectors")
		}
		if token != tokenizer.Model.Unknown {
			*find(table, token) = slot{term.Of(token) | 1, uint64(row)}
		}
	}
	var out []byte
	for _, part := range []any{h, table, rows} {
		if out, err = binary.Append(out, binary.NativeEndian, part); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// readRows returns one vector for each token, with the model's mapping and weights applied.
func readRows(data []byte) (rows []float32, dimensions int, err error) {
	var tensors map[string]tensor
	if len(data) < 8 || binary.LittleEndian.Uint64(data) > uint64(len(data)-8) {
		return nil, 0, errors.New("not a safetensors file")
	}
	body := data[8+binary.LittleEndian.Uint64(data):]
	if err := json.Unmarshal(data[8:len(data)-len(body)], &tensors); err != nil {
		return nil, 0, err
	}
	matrix, ok := tensors["embeddings"]
	if !ok {
		matrix = tensors["embedding.weight"]
	}
	fromBERT := false
	for _, name := range [...]string{"embeddings.word_embeddings.weight", "bert.embeddings.word_embeddings.weight"} {
		if table, ok := tensors[name]; ok {
			matrix, fromBERT = table, true
		}
	}
	if len(matrix.Shape) != 2 || matrix.Shape[1] <= 0 {
		return nil, 0, errors.New("it has no table of embeddings, so it is neither a model2vec nor a BERT model")
	}
	dimensions = matrix.Shape[1]
	vectors, err1 := matrix.values(body)
	weights, err2 := tensors["weights"].values(body)
	mapping, err3 := tensors["mapping"].values(body)
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, 0, err
	}
	rows = vectors
	if mapping != nil {
		rows = nil
		for _, row := range mapping {
			if row < 0 || int(row) >= len(vectors)/dimensions {
				return nil, 0, errors.New("its mapping points outside the embeddings")
			}
			rows = append(rows, vectors[int(row)*dimensions:][:dimensions]...)
		}
	}
	rows = rows[:len(rows)/dimensions*dimensions]
	for i := range min(len(rows), len(weights)*dimensions) {
		rows[i] *= weights[i/dimensions]
	}
	if fromBERT {
		makeStatic(rows, dimensions)
	}
	return rows, dimensions, nil
}

// makeStatic fits a transformer's token vectors for averaging. It takes out what they all share, and
// scales down the common tokens (smooth inverse frequency: Arora et al., ICLR 2017). A vocabulary lists
// the commonest tokens first, so Zipf's law gives their frequency.
func makeStatic(rows []float32, dimensions int) {
	const smoothing = 1e-4
	tokens := len(rows) / dimensions
	mean := make(Vector, dimensions)
	harmonic := 0.0
	for i := range tokens {
		mean.Add(rows[i*dimensions:], 1/float32(tokens))
		harmonic += 1 / float64(i+2)
	}
	for i := range tokens {
		frequency := 1 / float64(i+2) / harmonic
		row := rows[i*dimensions:][:dimensions]
		for j := range row {
			row[j] = (row[j] - mean[j]) * float32(smoothing/(smoothing+frequency))
		}
	}
}

type tensor struct {
	Type    string `json:"dtype"`
	Shape   []int
	Offsets [2]uint64 `json:"data_offsets"`
}

// values returns nil for a tensor that is absent.
func (t tensor) values(body []byte) (values []float32, err error) {
	if t.Offsets[0] > t.Offsets[1] || t.Offsets[1] > uint64(len(body)) {
		return nil, errors.New("the file is cut short")
	}
	le := binary.LittleEndian
	size := 1
	read := func(b []byte) float32 { return float32(int8(b[0])) }
	switch t.Type {
	case "", "I8":
	case "F16":
		size, read = 2, func(b []byte) float32 {
			h := uint32(le.Uint16(b)) // shifted into place, and its exponent rebiased by the product
			return math.Float32frombits(h&0x8000<<16|h&0x7FFF<<13) * 0x1p112
		}
	case "F32":
		size, read = 4, func(b []byte) float32 { return math.Float32frombits(le.Uint32(b)) }
	case "F64":
		size, read = 8, func(b []byte) float32 { return float32(math.Float64frombits(le.Uint64(b))) }
	case "I32":
		size, read = 4, func(b []byte) float32 { return float32(int32(le.Uint32(b))) }
	case "I64":
		size, read = 8, func(b []byte) float32 { return float32(int64(le.Uint64(b))) }
	default:
		return nil, fmt.Errorf("numbers of type %s are not supported", t.Type)
	}
	for rest := body[t.Offsets[0]:t.Offsets[1]]; len(rest) >= size; rest = rest[size:] {
		values = append(values, read(rest))
	}
	return values, nil
}
