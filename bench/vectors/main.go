// Vectors checks lathe's embeddings against model2vec's, on the start of each file given and on some
// awkward text.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"

	"lathe/bench/internal/scratch"
	"lathe/internal/code/embed"
)

const script = `import json, sys, model2vec
model = model2vec.StaticModel.from_pretrained(sys.argv[1])
json.dump(model.encode(json.load(sys.stdin), normalize=True).tolist(), sys.stdout)`

func main() {
	folder := flag.String("model", "", "a model2vec folder")
	python := flag.String("python", "python3", "a Python that has model2vec")
	flag.Parse()
	home := scratch.New()
	defer home.Remove()

	texts := []string{"Größe café ÉCOLE naïve", "校验用户的password，ひらがな", "a\u200bb\u00a0c $x+=y^2 «quoted» 🙂", strings.Repeat("x", 200) + " end"}
	for _, file := range flag.Args() {
		text := string(scratch.Must(os.ReadFile(file)))
		texts = append(texts, strings.ToValidUTF8(text[:min(len(text), 800)], "")+" end")
	}
	cmd := home.Command(string(home), *python, "-c", script, *folder)
	cmd.Stdin = bytes.NewReader(scratch.Must(json.Marshal(texts)))
	cmd.Stderr = os.Stderr
	var want [][]float32
	scratch.Check(json.Unmarshal(scratch.Must(cmd.Output()), &want))

	compiled := scratch.Must(embed.Install(context.Background(), nil, *folder, string(home), nil))
	encoder := scratch.Must(embed.Open(compiled)).NewEncoder()
	worst := float32(1)
	for i, text := range texts {
		var cosine float32
		for j, x := range encoder.Encode(text) {
			cosine += x * want[i][j]
		}
		worst = min(worst, cosine)
	}
	fmt.Printf("the least cosine over %d texts is %.4f\n", len(texts), worst)
}
