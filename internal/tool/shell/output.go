package shell

import (
	"fmt"
	"regexp"
	"strings"

	"lathe/internal/sys/proc"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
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
	screen := j.screenText()
	if dropped > 0 {
		tail += screen
	} else {
		text += screen
	}
	if j.terminal != nil { // it added the carriage returns
		text = strings.ReplaceAll(text, "\r\n", "\n")
		tail = strings.ReplaceAll(tail, "\r\n", "\n")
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
	var notes []string
	if filter != nil {
		text, notes = s.sift(text, filter)
	} else if j.hasScreen() {
		text = j.terminal.withoutSeen(text, s.clean(screen))
	}
	if len(text) <= maxResult {
		if dropped > 0 {
			notes = append(notes, textfile.Size(dropped)+" of output was not kept, and so not searched.")
		}
		return tool.WithNotes(strings.TrimSuffix(text, "\n"), notes...), ""
	}
	if path, err := s.ws.Save("output", text); err != nil {
		where = "it could not be saved: " + err.Error()
	} else {
		where = "Grep or Read " + path + " for " + where
	}
	head, tail := withoutProgress(text), ""
	if len(head) > maxResult {
		head, tail = tool.HeadAndTail(head, maxResult)
	}
	amount := textfile.Size(dropped + int64(len(text)-len(head)-len(tail)))
	text = fmt.Sprintf("%s\n[… %s cut; %s …]\n%s", strings.TrimSuffix(head, "\n"), amount, where, tail)
	return tool.WithNotes(strings.TrimSuffix(text, "\n"), notes...), ", " + amount + " of output cut"
}

// sift keeps the lines that match. Output is given only once, and the cause of an error
// is seldom on the line that matched, so the whole text goes to a file.
func (s *Shell) sift(text string, filter *regexp.Regexp) (matching string, notes []string) {
	var kept strings.Builder
	others := 0
	for line := range strings.Lines(text) {
		if filter.MatchString(strings.TrimRight(line, "\r\n")) {
			kept.WriteString(line)
		} else {
			others++
		}
	}
	if others == 0 {
		return text, nil
	}
	note := "The filter left out " + wording.Count(others, "other line")
	if path, err := s.ws.Save("output", text); err != nil {
		note += ", which could not be saved: " + err.Error()
	} else {
		note += "; Grep or Read " + path + " for all of it."
	}
	return kept.String(), []string{note}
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
