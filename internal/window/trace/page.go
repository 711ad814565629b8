package trace

import (
	"bufio"
	"cmp"
	_ "embed"
	"fmt"
	"html"
	"io"
	"strings"
	"time"

	"lathe/internal/llm"
	"lathe/internal/sys/textfile"
)

//go:embed page.css
var style string

// page writes HTML. Every string that it is given is escaped, so only a format is ever markup.
// html/template would do the same, at a cost to every start of lathe.
type page struct{ *bufio.Writer }

func (p page) write(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = html.EscapeString(textfile.Inert(text))
		}
	}
	fmt.Fprintf(p, format+"\n", args...)
}

// WriteHTML writes one page that needs no other file, and runs no script.
func (t *Trace) WriteHTML(w io.Writer) error {
	p := page{bufio.NewWriter(w)}
	p.write(`<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">`)
	p.write(`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">`)
	p.write(`<title>%s</title><style>%s</style>`, t.Title, []byte(style))
	p.write(`<h1>%s</h1><p>%s</p>`, t.Title, t.total())
	t.chart(p)
	t.timeline(p)
	return p.Flush()
}

func (t *Trace) chart(p page) {
	var turns []*Exchange
	peak := 1
	for _, e := range t.Exchanges {
		if e.Purpose == llm.ForTurn && e.Agent == "" && e.Error == "" {
			turns = append(turns, e)
			peak = max(peak, e.Usage.Prompt())
		}
	}
	p.write(`<h2>The window over time</h2><p>One bar a request; the tallest is %d tokens. Click one to open it.<br>`, peak)
	p.write(`<span class="read">■ read from the cache</span> <span class="write">■ written to it</span> <span class="plain">■ not cached</span></p>`)
	p.write(`<svg role="img" aria-label="Tokens in each request" viewBox="0 0 %d %d" preserveAspectRatio="none">`, max(len(turns), 20), peak)
	for i, e := range turns {
		p.write(`<a href="#r%d"><title>Request %[1]d: %d tokens. %s</title>`, e.Number, e.Usage.Prompt(), e.note())
		top := peak
		for j, tokens := range []int{e.Usage.CacheRead, e.Usage.CacheWrite, e.Usage.Input} {
			top -= tokens
			p.write(`<rect class="%s" x="%d" y="%d" width=".85" height="%d"/>`, []string{"read", "write", "plain"}[j], i, top, tokens)
		}
		p.write(`</a>`)
	}
	p.write(`</svg>`)
}

// longestPause is the most of a pause that the timeline draws, so that a
// conversation resumed a week later is not two dots.
const longestPause = 30 * time.Second

// starts places each request on the timeline, in milliseconds, and gives its length.
func (t *Trace) starts() (starts []float64, length float64) {
	var at, busy time.Duration
	for i, e := range t.Exchanges {
		if i > 0 {
			at = min(at+e.Started.Sub(t.Exchanges[i-1].Started), busy+longestPause)
		}
		busy = max(busy, at+time.Duration(e.TotalMs*float64(time.Millisecond)))
		starts = append(starts, at.Seconds()*1000)
	}
	return starts, max(busy.Seconds()*1000, 1)
}

func (t *Trace) timeline(p page) {
	p.write(`<h2>Timeline</h2><p>Open a request for its text. Pauses of over %s are drawn shorter.</p>`, longestPause.String())
	p.write(`<div class="row head"><span>#</span><span>Time</span><span></span><span>Took</span><span>Tokens in</span><span>Cost</span><span>What happened</span></div>`)
	starts, length := t.starts()
	var day string
	for i, e := range t.Exchanges {
		if today := e.Started.Local().Format(time.DateOnly); today != day {
			day = today
			p.write(`<h3>%s</h3>`, day)
		}
		class := ""
		if e.Error != "" {
			class = "failed"
		}
		p.write(`<details class="%s"><summary class="row"><span>%d</span><span>%s</span>`,
			class, e.Number, e.Started.Local().Format(time.TimeOnly))
		p.write(`<span class="span"><i style="margin-left:%.2f%%;width:%.2f%%"></i></span><span>%.2f s</span><span>%d</span><span>%s</span>`,
			100*starts[i]/length, 100*e.TotalMs/length, e.TotalMs/1000, e.Usage.Prompt(), dollars(e.Cost))
		p.write(`<span><em>%s</em> %s</span></summary>`, e.remark(), textfile.Head(e.Reply, 200))
		// A link to something inside a closed <details> opens it.
		p.write(`<div id="r%d"><p>%s, %s; %s. %s</p><h3>New in this request</h3><pre>%s</pre><h3>Reply</h3><pre>%s</pre>`,
			e.Number, e.Model, e.purpose(), e.figures(), e.note(), cmp.Or(e.Added, "(nothing)"), cmp.Or(e.Reply, "(none)"))
		p.write(`<p>Every byte: <code>lathe trace %s --request %d</code></p></div></details>`, t.ID, e.Number)
	}
}

// remark is what sets a request apart from an ordinary turn.
func (e *Exchange) remark() string {
	if e.Purpose == llm.ForTurn && e.Agent == "" {
		return e.note()
	}
	return strings.TrimSuffix(e.purpose()+"; "+e.note(), "; ")
}
