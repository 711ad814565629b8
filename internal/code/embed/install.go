package embed

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
)

// Default is the model that is fetched when none is named.
const Default = "minishlab/potion-code-16M-v2"

const (
	maxDownload = 1 << 30
	maxSilence  = time.Minute
)

// Install compiles a model into a file in dir, and returns its path. The source is a folder, or a name
// on Hugging Face, which is fetched only once; HF_ENDPOINT names a mirror. While the weights arrive,
// progress gets the bytes so far and the total, or -1.
func Install(ctx context.Context, client *http.Client, source, dir string, progress func(done, total int)) (path string, err error) {
	get := func(name string, _ func(int, int)) ([]byte, error) { return os.ReadFile(filepath.Join(source, name)) }
	if info, err := os.Stat(source); err != nil || !info.IsDir() {
		if strings.Count(source, "/") != 1 || strings.ContainsAny(source[:1], "./~") {
			return "", fmt.Errorf("%s is neither a folder nor a model's name such as %s", source, Default)
		}
		path = filepath.Join(dir, strings.ReplaceAll(source, "/", "--"))
		if _, err := Open(path); err == nil {
			return path, nil
		}
		hub := strings.TrimSuffix(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
		get = func(name string, progress func(int, int)) ([]byte, error) {
			return download(ctx, client, hub+"/"+source+"/resolve/main/"+name, progress)
		}
	}
	tokenizer, err := get("tokenizer.json", func(int, int) {})
	if err != nil {
		return "", err
	}
	weights, err := get("model.safetensors", progress)
	if err != nil {
		return "", err
	}
	compiled, err := Compile(tokenizer, weights)
	if err != nil {
		return "", fmt.Errorf("%s: %w", source, err)
	}
	path = cmp.Or(path, filepath.Join(dir, fmt.Sprintf("%x", compiled[len(magic):][:8])))
	return path, textfile.Write(path, compiled, 0o600)
}

func download(ctx context.Context, client *http.Client, url string, progress func(done, total int)) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(maxSilence, func() { cancel(fmt.Errorf("nothing arrived for %s", maxSilence)) })
	defer silence.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close() //nolint:errcheck // read-only
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", url, response.Status)
	}
	var data []byte
	for buf := make([]byte, 256<<10); len(data) <= maxDownload; {
		n, err := response.Body.Read(buf)
		data = append(data, buf[:n]...)
		silence.Reset(maxSilence)
		progress(len(data), int(response.ContentLength))
		if err == io.EOF {
			return data, nil
		} else if err != nil {
			return nil, fmt.Errorf("fetching %s: %w", url, err)
		}
	}
	return nil, fmt.Errorf("%s is larger than %s", url, textfile.Size(maxDownload))
}
