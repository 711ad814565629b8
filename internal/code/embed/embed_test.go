package embed

import (
	"encoding/binary"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

const tokenizerJSON = `{"normalizer":{"lowercase":true},"model":{"type":"WordPiece","unk_token":"[UNK]",
	"vocab":{"[UNK]":0,"cafe":1,"##s":2,".":3,"中":4}}}`

// safetensors gives token i the half-precision unit vector i, and the weight i.
func safetensors() []byte {
	const head = `{"__metadata__":{"format":"np"},"embeddings":{"dtype":"F16","shape":[5,5],"data_offsets":[0,50]},"weights":{"dtype":"F32","shape":[5],"data_offsets":[50,70]}}`
	var rows [25]uint16
	for i := range 5 {
		rows[6*i] = 0x3C00
	}
	data := append(binary.LittleEndian.AppendUint64(nil, uint64(len(head))), head...)
	data, _ = binary.Append(data, binary.LittleEndian, rows)
	data, _ = binary.Append(data, binary.LittleEndian, []float32{9, 1, 2, 3, 4})
	return data
}

func TestInstallAndEncode(t *testing.T) {
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/a/b/resolve/main/tokenizer.json":
			_, _ = w.Write([]byte(tokenizerJSON))
		case "/a/b/resolve/main/model.safetensors":
			_, _ = w.Write(safetensors())
		default:
			http.NotFound(w, r)
		}
	}))
	defer hub.Close()
	t.Setenv("HF_ENDPOINT", hub.URL)
	dir, arrived := t.TempDir(), 0
	path, err := Install(t.Context(), hub.Client(), "a/b", dir, func(done, _ int) { arrived = done })
	if err != nil || arrived != len(safetensors()) {
		t.Fatal(err, arrived)
	}
	if again, err := Install(t.Context(), nil, "a/b", dir, nil); err != nil || again != path {
		t.Errorf("a second install gave %s, %v", again, err)
	}
	if _, err := Install(t.Context(), hub.Client(), "a/c", dir, nil); err == nil || !strings.Contains(err.Error(), "404") {
		t.Errorf("a missing model gave %v", err)
	}
	model, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	vector := model.NewEncoder().Encode("Cafés. cafex", "cafe中")
	for i, sum := range []float64{0, 2, 2, 3, 4} {
		if math.Abs(float64(vector[i])-sum/math.Sqrt(33)) > 1e-6 {
			t.Fatalf("got %v", vector)
		}
	}
	if similar := vector.Cosine(vector.AppendQuantized(nil)); similar < 0.9999 {
		t.Errorf("quantized, its cosine with itself is %v", similar)
	}
}

func TestCompileRefusesWhatItCannotRun(t *testing.T) {
	for cut := range len(safetensors()) {
		if _, err := Compile([]byte(tokenizerJSON), safetensors()[:cut]); err == nil {
			t.Fatalf("took the first %d bytes", cut)
		}
	}
	if _, err := Compile([]byte(`{"model":{"type":"BPE"}}`), safetensors()); err == nil || !strings.Contains(err.Error(), "BPE") {
		t.Errorf("got %v", err)
	}
}

func TestABERTModelsTokensAreCentredAndTheCommonOnesScaledDown(t *testing.T) {
	const head = `{"embeddings.word_embeddings.weight":{"dtype":"I8","shape":[2,2],"data_offsets":[0,4]}}`
	data := append(binary.LittleEndian.AppendUint64(nil, uint64(len(head))), head+"\x09\x05\x09\x07"...)
	rows, dimensions, err := readRows(data)
	if err != nil || dimensions != 2 {
		t.Fatal(dimensions, err)
	}
	if common, rare := rows[1], rows[3]; rows[0] != 0 || rows[2] != 0 || common >= 0 || rare <= -common {
		t.Errorf("got %v", rows)
	}
}
