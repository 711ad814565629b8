package file

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"lathe/internal/llm"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/picture"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

// The limits on a notebook's outputs in one Read.
const (
	maxCellOutput     = 2000
	maxNotebookImages = 5
)

// notebook is a Jupyter notebook's JSON, with the place of each cell in it.
type notebook struct {
	text  string
	list  gjson.Result
	cells []gjson.Result
}

func isNotebook(path string) bool { return strings.EqualFold(filepath.Ext(path), ".ipynb") }

func parseNotebook(text string) (*notebook, error) {
	if !gjson.Valid(text) {
		return nil, errors.New("not a notebook, since it is not valid JSON")
	}
	nb := &notebook{text: text, list: gjson.Get(text, "cells")}
	if !nb.list.IsArray() {
		return nil, errors.New(`not a version 4 notebook, since it has no "cells" list`)
	}
	nb.list.ForEach(func(_, cell gjson.Result) bool {
		nb.cells = append(nb.cells, cell)
		return true
	})
	return nb, nil
}

// id names a cell by its own id or, in older notebooks, by its place from 0.
func (nb *notebook) id(i int) string {
	if id := nb.cells[i].Get("id").Str; id != "" {
		return id
	}
	return "cell-" + strconv.Itoa(i)
}

// showNotebook takes the window's offset and limit to count cells.
func (f *Files) showNotebook(nb *notebook, w window) (view, error) {
	total := len(nb.cells)
	if w.offset > max(total, 1) {
		return view{}, fmt.Errorf("offset %d is past the end; it has %s", w.offset, wording.Count(total, "cell"))
	}
	v := view{tool.Result{Summary: wording.Count(total, "cell")}, w.offset, whole}
	var out strings.Builder
	i := w.offset - 1
	for ; i < min(total, w.offset-1+w.limit) && out.Len() < f.pageBytes(); i++ {
		cell := nb.cells[i]
		fmt.Fprintf(&out, "<cell id=%q type=%q>\n%s\n", nb.id(i), cell.Get("cell_type").Str, tool.Ends(f.ws.Masked(joined(cell.Get("source"))), maxReadBytes))
		var outputs []string
		for _, output := range cell.Get("outputs").Array() {
			outputs = append(outputs, strings.TrimRight(showOutput(output, &v.Media), "\n"))
		}
		if len(outputs) > 0 {
			fmt.Fprintf(&out, "<output>\n%s\n</output>\n", tool.Ends(f.ws.Masked(tool.StripEscapes(strings.Join(outputs, "\n"))), maxCellOutput))
		}
		out.WriteString("</cell>\n")
	}
	v.Text = strings.TrimSpace(textfile.Printable(out.String()))
	if total == 0 {
		v.Text = "The notebook has no cells."
	} else if i < total {
		v.last = i
		v.Summary = fmt.Sprintf("cells %d-%d of %d", w.offset, i, total)
		v.Text = tool.WithNotes(v.Text, fmt.Sprintf("This is %s. For more, set offset to %d.", v.Summary, i+1))
	}
	return v, nil
}

// showOutput returns an output's text, and adds its image to media.
func showOutput(output gjson.Result, media *[]llm.Block) string {
	switch output.Get("output_type").Str {
	case "stream":
		return joined(output.Get("text"))
	case "error":
		if trace := output.Get("traceback").Array(); len(trace) > 0 {
			lines := make([]string, len(trace))
			for i, line := range trace {
				lines[i] = line.Str
			}
			return strings.Join(lines, "\n")
		}
		return output.Get("ename").Str + ": " + output.Get("evalue").Str
	}
	data := output.Get("data").Map()
	for _, kind := range []string{"image/png", "image/jpeg"} {
		if !data[kind].Exists() {
			continue
		}
		if len(*media) == maxNotebookImages {
			return "[An image; set offset to this cell to see it.]"
		}
		raw, _ := base64.StdEncoding.DecodeString(joined(data[kind])) // Load finds any damage
		p, err := picture.Load(raw)
		if err != nil {
			return fmt.Sprintf("[Not shown: %v.]", err)
		}
		*media = append(*media, imageBlock(p))
		return fmt.Sprintf("[Image %d, attached.]", len(*media))
	}
	for _, kind := range []string{"text/markdown", "text/plain", "text/html"} {
		if data[kind].Exists() {
			return joined(data[kind])
		}
	}
	return "[An output with no text.]"
}

// joined reads the format's text, which is a string or a list of them.
func joined(value gjson.Result) string {
	var text strings.Builder
	for _, part := range value.Array() {
		text.WriteString(part.Str)
	}
	return text.String()
}
