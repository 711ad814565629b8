package web

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/marker"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"lathe/internal/llm"
	"lathe/internal/sys/picture"
	"lathe/internal/sys/textfile"
	"lathe/internal/tool"
)

// page is what a fetch brought.
type page struct {
	// asked is the URL of the call, and url the one that answered.
	asked, url string
	text       string
	media      []llm.Block
}

func read(response *http.Response, body []byte) (page, error) {
	p := page{url: response.Request.URL.String()}
	kind := response.Header.Get("Content-Type")
	if kind == "" {
		kind = http.DetectContentType(body)
	}
	if picture.Is(body) {
		image, err := picture.Load(body)
		p.text = image.String()
		p.media = []llm.Block{{Kind: llm.KindImage, MediaType: image.MediaType, Data: image.Data}}
		return p, err
	}
	// Unlabelled text is UTF-8 nowadays, whatever its first kilobyte looks like.
	if labelled := strings.Contains(kind, "charset"); labelled || !utf8.Valid(body) {
		if decoded, err := charset.NewReader(bytes.NewReader(body), kind); err == nil {
			body, _ = io.ReadAll(decoded) // what does not decode is replaced
		}
	}
	body = textfile.Unmark(body)
	if textfile.IsBinary(body) || bytes.HasPrefix(body, []byte("%PDF-")) {
		return p, fmt.Errorf("%s is not text but %s; download it with a command, then Read it", p.url, kind)
	}
	if !strings.Contains(kind, "html") {
		p.text = textfile.Printable(string(body))
		return p, nil
	}
	if strings.Contains(kind, "xhtml") {
		body = withEndTags(body)
	}
	var err error
	p.text, err = markdown(body, p.url)
	return p, err
}

// withEndTags closes XHTML's empty elements. To HTML, <script/> only opens one, which takes in the rest of the page.
func withEndTags(source []byte) []byte {
	emptyElement := regexp.MustCompile(`<(\w+)(\s[^<>]*)?/>`)
	closed := emptyElement.ReplaceAll(source, []byte("<$1$2></$1>"))
	return bytes.ReplaceAll(closed, []byte("</br>"), nil) // which HTML takes for a second break
}

// markedBar is a "|" that the converter escapes if it is in a table's cell, where it would start another.
// The converter's own marking is off, since it would put backslashes all over the text.
const markedBar = string(marker.MarkerEscaping) + "|"

// markdown converts a page's content, without what only frames it.
func markdown(source []byte, address string) (string, error) {
	document, err := html.Parse(bytes.NewReader(source))
	if err != nil {
		return "", fmt.Errorf("%s cannot be read as HTML: %w", address, err)
	}
	var title string
	var mains []*html.Node
	for _, node := range slices.Collect(document.Descendants()) {
		if node.Type == html.TextNode {
			node.Data = strings.ReplaceAll(node.Data, "|", markedBar)
		}
		if node.Type != html.ElementNode {
			continue
		}
		switch name := node.Data; {
		case name == "title" && title == "" && node.Namespace == "":
			title = strings.Join(strings.Fields(dom.CollectText(node)), " ")
		case name == "main":
			mains = append(mains, node)
		case name == "nav", name == "svg", name == "template", name == "img" && strings.HasPrefix(dom.GetAttributeOr(node, "src", ""), "data:"):
			dom.RemoveNode(node)
		}
	}
	if len(mains) == 1 && strings.TrimSpace(dom.CollectText(mains[0])) != "" {
		dom.RemoveNode(mains[0])
		document = &html.Node{Type: html.DocumentNode}
		document.AppendChild(mains[0])
	}
	tables := table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal), table.WithNewlineBehavior(table.NewlineBehaviorPreserve))
	convert := converter.NewConverter(converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), tables), converter.WithEscapeMode(converter.EscapeModeDisabled))
	text, err := convert.ConvertNode(document, converter.WithDomain(address))
	text = bytes.ReplaceAll(text, []byte(markedBar), []byte("|"))
	if title != "" && !bytes.HasPrefix(text, []byte("# ")) {
		return "# " + title + "\n\n" + string(text), err
	}
	return string(text), err
}

// part gives about room bytes of the page, from offset.
func (p *page) part(offset, room int) (tool.Result, error) {
	if offset > 0 && offset >= len(p.text) {
		return tool.Result{}, fmt.Errorf("the page has only %d bytes", len(p.text))
	}
	for offset > 0 && !utf8.RuneStart(p.text[offset]) {
		offset--
	}
	text := textfile.Head(p.text[offset:], room)
	var notes []string
	if offset+len(text) < len(p.text) {
		if cut := strings.LastIndexByte(text, '\n'); cut > len(text)/2 {
			text = text[:cut+1]
		}
		notes = append(notes, fmt.Sprintf("That is up to byte %[1]d of %[2]d. For more, call again with offset %[1]d.", offset+len(text), len(p.text)))
	} else if strings.TrimSpace(p.text) == "" {
		notes = append(notes, "The page has no text. It may need JavaScript, which is not run.")
	}
	return tool.Result{Text: tool.WithNotes(outside(p.url, text), notes...), Media: p.media, Summary: textfile.Size(int64(len(p.text)))}, nil
}
