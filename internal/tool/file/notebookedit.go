package file

import (
	"bytes"
	"cmp"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"lathe/internal/sys/textfile"
	"lathe/internal/tool"
)

//go:embed notebookedit.md
var notebookDescription string

const notebookSchema = `{"type": "object", "properties": {
	"notebook_path": {"type": "string"},
	"cell_id": {"type": "string"},
	"new_source": {"type": "string"},
	"cell_type": {"type": "string", "enum": ["code", "markdown"]},
	"edit_mode": {"type": "string", "enum": ["replace", "insert", "delete"]}
}, "required": ["notebook_path"]}`

type notebookArgs struct {
	Path   string  `json:"notebook_path"`
	CellID string  `json:"cell_id"`
	Source *string `json:"new_source"`
	Type   string  `json:"cell_type"`
	Mode   string  `json:"edit_mode"`
}

func (f *Files) notebookTool() *tool.Tool {
	return tool.New("NotebookEdit", notebookDescription, notebookSchema, func(a notebookArgs) (tool.Call, error) {
		a.Mode = cmp.Or(a.Mode, "replace")
		switch {
		case !slices.Contains([]string{"replace", "insert", "delete"}, a.Mode):
			return tool.Call{}, errors.New("edit_mode must be replace, insert or delete")
		case !slices.Contains([]string{"", "code", "markdown", "raw"}, a.Type):
			return tool.Call{}, errors.New("cell_type must be code or markdown")
		case a.Source == nil && a.Mode != "delete":
			return tool.Call{}, errors.New("new_source is required, except to delete")
		case a.CellID == "" && a.Mode != "insert":
			return tool.Call{}, errors.New("cell_id is required")
		}
		return f.change(a.Path, a.rewrite)
	})
}

// rewrite splices one cell's JSON, so every other cell keeps its bytes.
func (a notebookArgs) rewrite(t target) (*textfile.Document, string, error) {
	if !t.exists {
		return nil, "", fs.ErrNotExist
	}
	if err := t.require(partial); err != nil {
		return nil, "", err
	}
	nb, err := parseNotebook(t.doc.Text())
	if err != nil {
		return nil, "", err
	}
	at, err := a.place(nb)
	if err != nil {
		return nil, "", err
	}
	var text, did string
	switch a.Mode {
	case "insert":
		text, did = nb.insert(at, cmp.Or(a.Type, "code"), *a.Source)
	case "delete":
		text = nb.remove(at)
		did = "deleted cell " + nb.id(at)
	default:
		text = nb.replace(at, a.Type, *a.Source)
		did = "replaced cell " + nb.id(at)
	}
	if a.Mode != "replace" && !nb.hasIDs() {
		did += "; the cells after it have new numbers"
	}
	next, err := t.doc.Rewrite(text)
	return next, did, err
}

// place gives the index of the cell to change or to insert after, which for the top is -1.
func (a notebookArgs) place(nb *notebook) (int, error) {
	switch {
	case a.Mode == "insert" && (a.CellID == "top" || len(nb.cells) == 0):
		return -1, nil
	case a.CellID == "": // models mean either end by this
		return 0, fmt.Errorf(`cell_id must name the cell to insert after, such as %q for the end, or be "top"`, nb.id(len(nb.cells)-1))
	}
	return nb.find(a.CellID)
}

func (nb *notebook) find(id string) (int, error) {
	ids := make([]string, len(nb.cells))
	for i := range nb.cells {
		ids[i] = nb.id(i)
	}
	if i := slices.Index(ids, id); i >= 0 {
		return i, nil
	}
	if number, ok := strings.CutPrefix(id, "cell-"); ok {
		if i, err := strconv.Atoi(number); err == nil && i >= 0 && i < len(ids) {
			return i, nil
		}
	}
	return 0, fmt.Errorf("no cell has the id %q; the ids are: %s", id, tool.Ends(strings.Join(ids, ", "), 600))
}

// hasIDs reports whether the format's version gives cells ids. Before 4.5 it forbids them.
func (nb *notebook) hasIDs() bool { return gjson.Get(nb.text, "nbformat_minor").Int() >= 5 }

func (nb *notebook) start(i int) int { return nb.cells[i].Index }
func (nb *notebook) end(i int) int   { return nb.cells[i].Index + len(nb.cells[i].Raw) }

// lead is the blank space before each cell.
func (nb *notebook) lead() string {
	if len(nb.cells) == 0 {
		return "\n  "
	}
	return nb.text[nb.list.Index+1 : nb.start(0)]
}

func (nb *notebook) insert(after int, kind, source string) (text, did string) {
	fields := map[string]any{"metadata": map[string]any{}}
	id := "cell-" + strconv.Itoa(after+1)
	if nb.hasIDs() {
		id = strings.ToLower(rand.Text()[:8])
		fields["id"] = id
	}
	at := nb.list.Index + 1
	cell := nb.lead() + nb.encode(fields, kind, source)
	if after >= 0 {
		at, cell = nb.end(after), ","+cell
	} else if len(nb.cells) > 0 {
		cell += ","
	}
	return nb.text[:at] + cell + nb.text[at:], "inserted cell " + id
}

func (nb *notebook) remove(i int) string {
	switch {
	case i > 0:
		return nb.text[:nb.end(i-1)] + nb.text[nb.end(i):]
	case len(nb.cells) > 1:
		return nb.text[:nb.start(0)] + nb.text[nb.start(1):]
	default:
		return nb.text[:nb.list.Index] + "[]" + nb.text[nb.list.Index+len(nb.list.Raw):]
	}
}

func (nb *notebook) replace(i int, kind, source string) string {
	fields := map[string]any{}
	for name, value := range nb.cells[i].Map() {
		fields[name] = json.RawMessage(value.Raw)
	}
	kind = cmp.Or(kind, nb.cells[i].Get("cell_type").Str)
	return nb.text[:nb.start(i)] + nb.encode(fields, kind, source) + nb.text[nb.end(i):]
}

// encode completes a cell and lays it out like its neighbours. Outputs go, since
// they belong to the old source.
func (nb *notebook) encode(fields map[string]any, kind, source string) string {
	fields["cell_type"] = kind
	fields["source"] = slices.AppendSeq([]string{}, strings.Lines(source))
	if kind == "code" {
		fields["execution_count"], fields["outputs"] = nil, []any{}
		delete(fields, "attachments")
	} else {
		delete(fields, "execution_count")
		delete(fields, "outputs")
	}
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	lead := nb.lead()
	if i := strings.LastIndexByte(lead, '\n'); i >= 0 {
		margin := lead[i+1:] // cells are two levels deep
		enc.SetIndent(margin, margin[:len(margin)/2])
	}
	_ = enc.Encode(fields) // strings and JSON that was checked on the way in
	return strings.TrimSpace(out.String())
}
