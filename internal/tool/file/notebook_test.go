package file

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func cellOf(id string) string {
	return fmt.Sprintf(`{
   "cell_type": "code", "id": %[1]q, "execution_count": 1.0, "metadata": {"z": 1, "a": "\u00e9"},
   "outputs": [{"output_type": "stream", "text": ["out %[1]s\n"]}],
   "source": ["print(", "%[1]s)"]
  }`, id)
}

func notebookOf(minor int, cells ...string) string {
	return fmt.Sprintf("{\n \"cells\": [\n  %s\n ],\n \"metadata\": {},\n \"nbformat\": 4,\n \"nbformat_minor\": %d\n}\n", strings.Join(cells, ",\n  "), minor)
}

func TestNotebookEdit(t *testing.T) {
	for _, c := range []struct {
		mode, id, cells, want string
	}{
		{"insert", "c", "abcd", "abc+d"},
		{"insert", "d", "abcd", "abcd+"},
		{"insert", "top", "ab", "+ab"},
		{"insert", "", "", "+"},
		{"replace", "cell-1", "abc", "a+c"},
		{"delete", "a", "ab", "b"},
		{"delete", "b", "abc", "ac"},
		{"delete", "a", "a", ""},
	} {
		for _, ending := range []string{"\n", "\r\n"} {
			saved := func(s string) string { return strings.ReplaceAll(s, "\n", ending) }
			var cells []string
			for _, id := range c.cells {
				cells = append(cells, cellOf(string(id)))
			}
			k, _ := setup(t, map[string]string{"n.ipynb": saved(notebookOf(5, cells...))})
			k.OK("Read", at("n.ipynb"))
			k.OK("NotebookEdit", args{"notebook_path": "n.ipynb", "edit_mode": c.mode, "cell_id": c.id, "new_source": "x < 1\ny"})
			var got struct{ Cells []json.RawMessage }
			k.Must(json.Unmarshal([]byte(k.Get("n.ipynb")), &got))
			if len(got.Cells) != len(c.want) {
				t.Fatalf("%+v gave %s", c, k.Get("n.ipynb"))
			}
			for i, id := range c.want {
				cell := string(got.Cells[i])
				isNew := !slices.ContainsFunc([]string{`"id": "`, `"outputs": []`, `"execution_count": null`, saved("\n    \"x < 1\\n\",\n    \"y\"\n")},
					func(part string) bool { return !strings.Contains(cell, part) })
				if id == '+' && !isNew || id != '+' && cell != saved(cellOf(string(id))) {
					t.Errorf("%+v: cell %d is %s", c, i, cell)
				}
			}
		}
	}
}

func TestAnOldNotebookGainsNoIDs(t *testing.T) {
	k, _ := setup(t, map[string]string{"n.ipynb": `{"cells":[{"cell_type":"code","metadata":{},"outputs":[],"execution_count":1,"source":"a"}],"nbformat_minor":2}`})
	change := args{"notebook_path": "n.ipynb", "cell_id": "cell-0", "new_source": "b", "cell_type": "markdown"}
	k.Fails("NotebookEdit", change, "have not read")
	k.OK("Read", at("n.ipynb"), `<cell id="cell-0" type="code">`)
	k.OK("NotebookEdit", change)
	change["edit_mode"] = "insert"
	k.OK("NotebookEdit", change, "inserted cell cell-1", "new numbers")
	const cell = `{"cell_type":"markdown","metadata":{},"source":["b"]}`
	k.Holds("n.ipynb", `{"cells":[`+cell+","+cell+`],"nbformat_minor":2}`)
	change["cell_id"] = "7"
	k.Fails("NotebookEdit", change, "the ids are: cell-0, cell-1")
}

func TestReadNotebook(t *testing.T) {
	plot := fmt.Sprintf(`{"cell_type": "code", "id": "p", "source": "plot()", "outputs": [
		{"output_type": "display_data", "data": {"image/png": %q}},
		{"output_type": "error", "traceback": ["\u001b[31mKeyError\u001b[0m"]}]}`, base64.StdEncoding.EncodeToString([]byte(pngOf(t, 4, 4)))+"\n")
	k, _ := setup(t, map[string]string{"n.ipynb": notebookOf(5, cellOf("a"), plot), "bad.ipynb": "<<<<<<< HEAD"})
	r := k.OK("Read", at("n.ipynb"), "<cell id=\"a\" type=\"code\">\nprint(a)\n<output>\nout a\n</output>\n</cell>", "attached.]\nKeyError\n")
	if len(r.Media) != 1 {
		t.Errorf("got %d images", len(r.Media))
	}
	k.OK("Read", args{"file_path": "n.ipynb", "limit": 1}, "set offset to 2")
	k.Fails("Edit", replace("n.ipynb", "plot()", `plot("x")`), "use NotebookEdit")
	k.OK("Read", at("bad.ipynb"), "1\t<<<<<<< HEAD", "not valid JSON")
}

func TestANewCellNeedsItsPlace(t *testing.T) {
	k, _ := setup(t, map[string]string{"n.ipynb": notebookOf(5, cellOf("a"), cellOf("b"))})
	k.OK("Read", at("n.ipynb"))
	k.Fails("NotebookEdit", args{"notebook_path": "n.ipynb", "edit_mode": "insert", "new_source": "x"}, `"b" for the end`, `"top"`)
}
