package shell

import (
	"fmt"
	"regexp"
	"strings"

	"lathe/internal/sys/proc"
	"lathe/internal/sys/textfile"
	"lathe/internal/tool"
)

const (
	// maxResult is how much output goes to the model in one result.
	maxResult = 30_000
	// maxProgress is how much of a running command's output the user sees.
	maxProgress = 2000
	// margin is longer than any secret. That much is dropped beside a cut that
	// came before masking, since half a secret may not be recognised.
	margin = 8 << 10
)

// clean makes raw output fit to show.
func (s *Shell) clean(raw string) string {
	return s.ws.Masked(strings.ReplaceAll(textfile.Printable(tool.StripEscapes(settle(proc.Decode(raw)))), "\x00", "␀"))
}

// collect takes j's unread output. If it had to cut, cut says so for a summary.
func (s *Shell) collect(j *job, filter *regexp.Regexp) (text, cut string) {
	live := !closed(j.process.Exited()) || j.process.LeftOrphans() && !j.ended()
	if !live && j.terminal != nil { // on Windows, it draws its last output as it closes
		<-j.terminal.closed
	}
	j.outputTap.Flush()
	text, tail, dropped := j.output.take(live && s.ws.Mask != nil && !j.hasScreen())
	if dropped > 0 {
		tail += j.screenText()
	} else {
		text += j.screenText()
	}
	if j.terminal != nil { // it added the carriage returns
		text, tail = strings.ReplaceAll(text, "\r\n", "\n"), strings.ReplaceAll(tail, "\r\n", "\n")
	}
	text = s.clean(text)
	where := "all of it"
	if dropped > 0 {
		tail = s.clean(tail)
		dropped += 2 * margin
		text = fmt.Sprintf("%s\n[… %s not kept …]\n%s",
			textfile.Head(text, max(len(text)-margin, 0)), textfile.Size(dropped), textfile.Tail(tail, max(len(tail)-margin, 0)))
		where = "more of both ends"
	}
	if filter != nil {
		text = matching(text, filter)
	}
	if len(text) <= maxResult {
		if dropped > 0 {
			return tool.WithNotes(text, textfile.Size(dropped)+" of output was not kept, and so not searched."), ""
		}
		return strings.TrimSuffix(text, "\n"), ""
	}
	if path, err := s.ws.Save("output", text); err != nil {
		where = "it could not be saved: " + err.Error()
	} else {
		where = "Grep or Read " + path + " for " + where
	}
	head, tail := tool.HeadAndTail(text, maxResult)
	amount := textfile.Size(dropped + int64(len(text)-len(head)-len(tail)))
	return fmt.Sprintf("%s\n[… %s cut; %s …]\n%s", head, amount, where, strings.TrimSuffix(tail, "\n")), ", " + amount + " of output cut"
}

func matching(text string, filter *regexp.Regexp) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if filter.MatchString(strings.TrimRight(line, "\r\n")) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// progress returns a function that shows the user j's latest output, and reports
// whether there was any since its last call.
func (s *Shell) progress(j *job, g tool.Grant) func() bool {
	var shown int64
	return func() bool {
		written := j.written()
		if written == shown {
			return false
		}
		shown = written
		g.Progress(textfile.Tail(s.recent(j), maxProgress))
		return true
	}
}

// recent is j's latest output, whether or not the model has read it.
func (s *Shell) recent(j *job) string {
	raw, whole := j.output.last()
	text := s.clean(raw + j.screenText())
	if whole {
		return text
	}
	return textfile.Tail(text, max(len(text)-margin, maxProgress))
}
