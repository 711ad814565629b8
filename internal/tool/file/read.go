package file

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/llm"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/picture"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

// The limits of one Read.
const (
	maxLines     = 2000
	maxLineBytes = 2000
	maxReadBytes = 60_000
	maxEntries   = 500
)

// These surround the size of what was cut from a long line.
const cutOpens, cutCloses = "… [", " cut]"

//go:embed read.md
var readDescription string

const readSchema = `{"type": "object", "properties": {
	"file_path": {"type": "string"},
	"offset": {"type": "integer", "description": "First line, from 1"},
	"limit": {"type": "integer", "description": "Number of lines"},
	"symbol": {"type": "string", "description": "Only this definition, as Type.method"},
	"pages": {"type": "string", "description": "PDF pages, as 3-7"},
	"encoding": {"type": "string", "description": "If not UTF-8, as gbk"}
}, "required": ["file_path"]}`

type readArgs struct {
	FilePath string `json:"file_path"`
	Offset   int    `json:"offset"`
	Limit    int    `json:"limit"`
	Symbol   string `json:"symbol"`
	Pages    string `json:"pages"`
	Encoding string `json:"encoding"`
}

// window is the part of a file that a Read asks for.
type window struct {
	offset, limit int
	pages, symbol string
}

// view is what a Read shows. First and last count lines, cells or pages from 1,
// and last is whole if the view reaches the end.
type view struct {
	tool.Result
	first, last int
}

func (f *Files) readTool() *tool.Tool {
	description := strings.Replace(readDescription, "{lines}", strconv.Itoa(maxLines), 1)
	return tool.New("Read", description, readSchema, func(a readArgs) (tool.Call, error) {
		path, err := f.abs(a.FilePath)
		if err != nil {
			return tool.Call{}, err
		}
		if a.Offset < 0 || a.Limit < 0 {
			return tool.Call{}, errors.New("offset and limit cannot be negative")
		}
		w := window{max(a.Offset, 1), maxLines, a.Pages, a.Symbol}
		if a.Limit > 0 {
			w.limit = min(a.Limit, maxReadBytes)
		}
		stated, err := statedEncoding(a.Encoding)
		if err != nil {
			return tool.Call{}, err
		}
		return tool.Call{
			Title:   f.ws.Rel(path),
			Effects: []tool.Effect{{Action: tool.Read, Target: path}},
			Run: func(ctx context.Context, g tool.Grant) (tool.Result, error) {
				result, err := f.read(ctx, path, w, stated, g)
				if err != nil {
					return tool.Result{}, f.explain(ctx, path, err, g.Hidden)
				}
				return result, nil
			},
		}, nil
	})
}

func (f *Files) read(ctx context.Context, path string, w window, stated *textfile.Encoding, g tool.Grant) (tool.Result, error) {
	if info, err := os.Stat(f.ws.Disk(path)); err == nil && info.Size() > largeFile {
		f.readingLarge.Lock()
		defer f.readingLarge.Unlock()
	}
	if err := ctx.Err(); err != nil {
		return tool.Result{}, err
	}
	encoding := f.ws.Encodings.Of(path)
	if stated != nil {
		encoding = *stated
	}
	c, err := f.load(ctx, path, encoding)
	if errors.Is(err, textfile.ErrFolder) {
		return f.list(path, w, g)
	}
	if err != nil {
		return tool.Result{}, err
	}
	if stated != nil {
		if err := c.checkStated(); err != nil {
			return tool.Result{}, err
		}
	}
	if f.stillInView(c, w) {
		return tool.Result{Text: "Unchanged since you last read it; that result still holds.", Summary: "unchanged"}, nil
	}
	var v view
	switch {
	case picture.Is(c.raw):
		v, err = showPicture(c.raw)
	case bytes.HasPrefix(c.raw, []byte("%PDF-")):
		v, err = f.showPDF(ctx, c.raw, w.pages)
	default:
		v, err = f.showText(c, w)
	}
	if err != nil {
		return tool.Result{}, err
	}
	if stated != nil {
		f.ws.Encodings.State(path, *stated)
	}
	// A masked result reads otherwise once the user lets the secret through.
	f.sawRead(g.ID, c, w, v, f.ws.Masked(v.Text) == v.Text)
	c.raw = nil // or the result would keep the whole file in memory
	v.Withheld = func() { f.forget(c) }
	return v.Result, nil
}

func showPicture(raw []byte) (view, error) {
	p, err := picture.Load(raw)
	if err != nil {
		return view{}, err
	}
	return view{tool.Result{Text: p.String(), Summary: p.String(), Media: []llm.Block{imageBlock(p)}}, 1, whole}, nil
}

func imageBlock(p picture.Picture) llm.Block {
	return llm.Block{Kind: llm.KindImage, MediaType: p.MediaType, Data: p.Data}
}

func (f *Files) showText(c contents, w window) (view, error) {
	doc, err := c.encoding.Decode(c.raw)
	if err != nil {
		return view{}, fmt.Errorf("a binary file of %s, and not a PNG, JPEG, GIF, WebP or PDF; inspect it with Bash, or set encoding if it is UTF-16", textfile.Size(int64(len(c.raw))))
	}
	text := doc.Text()
	if text == "" {
		return view{tool.Result{Text: "The file is empty.", Summary: "empty"}, 1, whole}, nil
	}
	if w.symbol != "" {
		return f.showSymbol(c.path, text, w.symbol)
	}
	var notes []string
	switch ext := strings.ToLower(filepath.Ext(c.path)); {
	case isNotebook(c.path):
		nb, err := parseNotebook(text)
		if err == nil {
			return f.showNotebook(nb, w)
		}
		notes = append(notes, fmt.Sprintf("Shown as text: %v.", err))
	case slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf"}, ext):
		notes = append(notes, fmt.Sprintf("Despite its name, this is text and not a %s file.", ext))
	}

	total := countLines(text)
	if w.offset > total {
		return view{}, fmt.Errorf("offset %d is past the end; it has %s", w.offset, wording.Count(total, "line"))
	}
	body, shown, cut := f.numbered(text, w.offset, w.limit)
	v := view{tool.Result{Summary: wording.Count(shown, "line")}, w.offset, w.offset + shown - 1}
	if shown < total {
		v.Summary = fmt.Sprintf("lines %d-%d of %d", v.first, v.last, total)
	}
	if cut > 0 {
		v.Summary += ", " + wording.Count(cut, "long line") + " cut"
		notes = append(notes, "Long lines were cut. Grep shows the text around a match.")
	}
	notes = append(notes, encodingNotes(doc)...)
	if v.last == total {
		v.last = whole
	} else {
		notes = append(notes, fmt.Sprintf("Lines %d-%d of %d. For more, set offset to %d.", v.first, v.last, total, v.last+1))
		if f.Outline != nil && w == (window{offset: 1, limit: maxLines}) {
			if outline := f.Outline(c.path, []byte(text)); outline != "" {
				notes = append(notes, "Outline of the whole file:\n"+outline)
			}
		}
	}
	v.Text = tool.WithNotes(body, notes...)
	return v, nil
}

func countLines(text string) int {
	if text == "" {
		return 0
	}
	return strings.Count(text[:len(text)-1], "\n") + 1
}

// numbered shows up to limit lines from line first, within the limits of a Read.
// It says how many it showed, and how many of those it cut short.
func (f *Files) numbered(text string, first, limit int) (body string, shown, cut int) {
	room := f.pageBytes()
	out := make([]byte, 0, min(len(text)+len(text)/4, room))
	n := 0
	for line := range strings.Lines(text) {
		n++
		if n < first {
			continue
		}
		if shown == limit || len(out) >= room {
			break
		}
		line = strings.TrimSuffix(line, "\n")
		if len(line) > maxLineBytes {
			line = f.ws.Masked(line)
		}
		kept := textfile.Head(line, maxLineBytes)
		out = append(append(strconv.AppendInt(out, int64(n), 10), '\t'), kept...)
		if len(kept) < len(line) {
			out = append(out, cutOpens+textfile.Size(int64(len(line)-len(kept)))+cutCloses...)
			cut++
		}
		out = append(out, '\n')
		shown++
	}
	return strings.TrimSuffix(string(out), "\n"), shown, cut
}

func (f *Files) list(dir string, w window, g tool.Grant) (tool.Result, error) {
	entries, err := os.ReadDir(f.ws.Disk(dir))
	if err != nil {
		return tool.Result{}, err
	}
	if len(entries) == 0 {
		return tool.Result{Text: "The folder is empty.", Summary: "empty"}, nil
	}
	first := min(w.offset-1, len(entries))
	end := min(first+min(w.limit, maxEntries), len(entries))
	var names, notes []string
	for _, e := range entries[first:end] {
		switch {
		case g.Hidden(filepath.Join(dir, e.Name())):
		case e.IsDir():
			names = append(names, tool.ShowPath(e.Name())+"/")
		default:
			names = append(names, tool.ShowPath(e.Name()))
		}
	}
	if hidden := end - first - len(names); hidden > 0 {
		notes = append(notes, wording.Count(hidden, "name")+" left out by permission rules.")
	}
	if end < len(entries) {
		notes = append(notes, fmt.Sprintf("Names %d-%d of %d. For more, set offset to %d.", first+1, end, len(entries), end+1))
	}
	return tool.Result{
		Text:    tool.WithNotes(strings.Join(append([]string{"A folder:"}, names...), "\n"), notes...),
		Summary: wording.Count(len(entries), "name"),
	}, nil
}
