package file

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"lathe/internal/llm"
	"lathe/internal/sys/pdftext"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

// A PDF within these limits is sent as it is. Of a larger one, text is sent.
const (
	maxPDFBytes = 5 << 20
	maxPDFPages = 20
)

func (f *Files) showPDF(ctx context.Context, raw []byte, pages string) (view, error) {
	doc, err := pdftext.Read(ctx, raw, 1, 0)
	if err != nil {
		return view{}, badPDF(err)
	}
	total := doc.Pages
	// The APIs refuse an encrypted file, even one whose password is empty.
	if pages == "" && total <= maxPDFPages && len(raw) <= maxPDFBytes && !doc.Encrypted {
		about := "PDF, " + wording.Count(total, "page")
		media := []llm.Block{{Kind: llm.KindDocument, MediaType: "application/pdf", Data: raw, Text: f.textOfPDF(ctx, raw, total)}}
		return view{tool.Result{Text: about, Summary: about, Media: media}, 1, whole}, nil
	}
	first, last, err := pageRange(pages, total)
	if err != nil {
		return view{}, err
	}
	if doc, err = pdftext.Read(ctx, raw, first, last); err != nil {
		return view{}, badPDF(err)
	}
	var out strings.Builder
	n := first
	for ; n <= last && out.Len() < f.pageBytes(); n++ {
		text := textfile.Head(f.ws.Masked(doc.Text[n-first]), maxReadBytes)
		if text == "" {
			text = "[No text; the page may be a scan. Turn it into an image with Bash, and Read that.]"
		}
		fmt.Fprintf(&out, "<page %d>\n%s\n", n, text)
	}
	about := fmt.Sprintf("pages %d-%d of %d", first, n-1, total)
	note := "The text of " + about + ", without pictures."
	if n <= total {
		note += fmt.Sprintf(" For more, set pages to %d-%d.", n, min(n+maxPDFPages-1, total))
	}
	return view{tool.Result{Text: tool.WithNotes(strings.TrimSpace(out.String()), note), Summary: about}, first, n - 1}, nil
}

// textOfPDF is what a model that takes no PDF gets instead. It is empty if that cannot be had, or would not fit.
func (f *Files) textOfPDF(ctx context.Context, raw []byte, pages int) string {
	doc, err := pdftext.Read(ctx, raw, 1, pages)
	if err != nil || strings.TrimSpace(strings.Join(doc.Text, "")) == "" {
		return ""
	}
	var out strings.Builder
	for i, text := range doc.Text {
		fmt.Fprintf(&out, "<page %d>\n%s\n", i+1, f.ws.Masked(text))
	}
	if out.Len() > f.pageBytes() {
		return ""
	}
	return out.String()
}

func pageRange(pages string, total int) (first, last int, err error) {
	from, to, isRange := strings.Cut(strings.ReplaceAll(pages, " ", ""), "-")
	switch {
	case pages == "":
		return 1, min(total, maxPDFPages), nil
	case !isRange:
		to = from
	case to == "":
		to = strconv.Itoa(total)
	}
	first, err1 := strconv.Atoi(from)
	last, err2 := strconv.Atoi(to)
	if errors.Join(err1, err2) != nil || first < 1 || first > min(last, total) {
		return 0, 0, fmt.Errorf("pages must be a page or a range within 1-%d, not %q", total, pages)
	}
	return first, min(last, total, first+maxPDFPages-1), nil
}

func badPDF(cause error) error {
	return fmt.Errorf("a PDF that could not be read (%w); try pdftotext in Bash", cause)
}
