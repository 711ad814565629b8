package trace

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"lathe/internal/llm"
	"lathe/internal/sys/textfile"
)

// WriteJSON writes the list of requests.
func (t *Trace) WriteJSON(w io.Writer) error {
	_, err := w.Write(append(llm.JSON(t), '\n'))
	return err
}

// WriteTable writes a line for each request, and the total.
func (t *Trace) WriteTable(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "#\ttime\tpurpose\tmodel\tbytes\tin\tcached\tout\tms\tcost\tnote")
	for _, e := range t.Exchanges {
		fmt.Fprintln(table, textfile.Inert(fmt.Sprintf("%d\t%s\t%s\t%s\t%d\t%d\t%d\t%d\t%.0f\t%s\t%s", e.Number, e.Started.Local().Format(time.TimeOnly),
			e.purpose(), e.Model, e.Bytes, e.Usage.Prompt(), e.Usage.CacheRead, e.Usage.Output, e.TotalMs, dollars(e.Cost), e.note())))
	}
	fmt.Fprintf(table, "\n%s\n`lathe trace %s --request N` shows one as it was sent.\n", t.total(), t.ID)
	return table.Flush()
}

// WriteRequest writes one request as it was sent: its body alone if raw, or else with its reply and figures.
// Notes is told if those are not the very bytes.
func (t *Trace) WriteRequest(w, notes io.Writer, number int, raw bool) error {
	if number < 1 || number > len(t.Exchanges) {
		return fmt.Errorf("there is no request %d; this conversation made %d", number, len(t.Exchanges))
	}
	e := t.Exchanges[number-1]
	wire, reply, err := t.sent(e)
	if err != nil {
		return err
	}
	text := bytes.Join(wire.Body, nil)
	if !raw {
		text = []byte(textfile.Inert(fmt.Sprintf("POST %s (%s)\nX-Lathe-Purpose: %s\n\n%s\n\n%s\n%s\n\n%s\n",
			wire.Path, e.Origin, e.Purpose, text, e.figures(), cmp.Or(e.note(), "cache hit"), describe(reply, 0))))
	}
	if _, err := w.Write(text); err != nil {
		return err
	}
	size, sum := wire.Measure()
	switch {
	case size == e.Bytes && sum == e.Checksum:
	case e.Trial != "":
		fmt.Fprintf(notes, "lathe: that is the history as it stayed. What was sent, and refused, differed by: %s.\n", e.Trial)
	case e.Encoding != llm.Encoding:
		fmt.Fprintf(notes, "lathe: that is the same request, but another version of lathe sent it in other bytes (%d of them).\n", e.Bytes)
	default:
		return fmt.Errorf("that is not byte for byte what was sent (%d bytes): the log is damaged", e.Bytes)
	}
	return nil
}

func (e *Exchange) purpose() string {
	if e.Agent != "" {
		return string(e.Purpose) + " (sub-agent)"
	}
	return string(e.Purpose)
}

func (e *Exchange) note() string {
	switch {
	case e.Trial != "":
		return "failed, with " + e.Trial + ": " + strings.Join(strings.Fields(e.Error), " ")
	case e.Error != "":
		return "failed: " + strings.Join(strings.Fields(e.Error), " ")
	case e.Miss != "":
		return "cache miss: " + e.Miss
	case !e.Continues():
		return "not cached"
	default:
		return ""
	}
}

func (e *Exchange) figures() string {
	return fmt.Sprintf("%d bytes; %d tokens in (%d read from the cache, %d written to it), %d out; first token after %.0f ms, last after %.0f ms; cost %s",
		e.Bytes, e.Usage.Prompt(), e.Usage.CacheRead, e.Usage.CacheWrite, e.Usage.Output, e.FirstMs, e.TotalMs, dollars(e.Cost))
}

func (t *Trace) total() string {
	var usage llm.Usage
	cost := new(0.0)
	for _, e := range t.Exchanges {
		usage = usage.Plus(e.Usage)
		if e.Cost == nil {
			cost = nil
		} else if cost != nil {
			*cost += *e.Cost
		}
	}
	return fmt.Sprintf("%d requests; %d tokens in (%d%% from the cache), %d out; cost %s.",
		len(t.Exchanges), usage.Prompt(), 100*usage.CacheRead/max(usage.Prompt(), 1), usage.Output, dollars(cost))
}

func dollars(cost *float64) string {
	if cost == nil {
		return "unknown"
	}
	return fmt.Sprintf("$%.4f", *cost)
}

// describe gives blocks as text, each cut to most bytes if that is above zero.
func describe(blocks []llm.Block, most int) string {
	var parts []string
	for _, b := range blocks {
		text := b.Text
		switch b.Kind {
		case llm.KindText:
		case llm.KindCall:
			text = fmt.Sprintf("[call %s] %s%s [id %s]", b.Name, b.Input, b.Text, b.ID)
		case llm.KindReasoning:
			text = "[reasoning] " + text
		default:
			text = fmt.Sprintf("[%s %s, %d bytes]", b.Kind, b.MediaType, len(b.Data)+len(b.Raw))
		}
		if most > 0 && len(text) > most {
			text = fmt.Sprintf("%s\n[… %d bytes in all]", textfile.Head(text, most), len(text))
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, "\n\n")
}
