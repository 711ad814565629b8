package main

import (
	"cmp"
	"flag"
	"fmt"
	"html"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"lathe/internal/ui/terminal/text"
)

var recordTo = flag.String("record", "", "save the recording as this SVG file")

const recordedScript = `usage 3100 60
text The name is used in two packages.
call Bash {"command":"perl -pi -e s/Total/Subtotal/g NOTES.md cart/*.go invoice/*.go"}
---
usage 3300 20
call Bash {"command":"./check.sh"}
---
usage 3400 30
text Renamed ` + "`Total` to `Subtotal`" + `, and the checks pass.
---
expect (?s)before shipping.*took back
usage 3700 60
call Edit {"file_path":"cart/total.go","old_string":"after a discount.","new_string":"before shipping."}
---
usage 3800 20
call Bash {"command":"./check.sh"}
---
usage 3900 20
text Reworded. I left NOTES.md as you restored it.
`

// TestRecording is the run that the README shows.
func TestRecording(t *testing.T) {
	const width, height = 80, 26
	p := openPane(t, scene{
		script: recordedScript, files: store(map[string]string{"check.sh": shop["check.sh"], "NOTES.md": "# Notes\n\n1.0 added Total.\n"}),
		width: width, height: height, background: filmBackground, command: "lathe --allowedTools Bash,Edit",
		env: []string{"TERM=xterm-256color COLORTERM=truecolor"},
	})
	var frames []frame
	hold := func(seconds float64, shown string) {
		p.see(shown)
		if *recordTo != "" {
			time.Sleep(150 * time.Millisecond) // for the rest of what is drawn
			frames = append(frames, frame{p.tmux("capture-pane", "-p", "-e", "-N"), seconds})
		}
	}
	write := func(words string) {
		for word := range strings.SplitAfterSeq(words, " ") {
			p.typeIn(word)
			hold(0.18, strings.TrimSpace(word))
		}
		hold(0.6, words)
		p.keys("Enter")
	}
	hold(0.8, "? for keys")
	write("Rename Total to Subtotal")
	p.rest("checks pass")
	hold(3, "Ctrl+X reviews")
	p.keys("C-x")
	hold(2.5, "1.0 added Subtotal")
	p.keys("u")
	hold(2.5, "Took back a hunk")
	p.keys("Down", "Down")
	hold(0.8, "undo hunk")
	p.keys("c")
	write("Say that this is before shipping")
	hold(2, "send 1 comment")
	p.keys("s")
	p.rest("as you restored it")
	hold(5, "Reworded")
	if *recordTo != "" {
		if err := os.WriteFile(*recordTo, []byte(film(frames, width, height)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// frame is a screen with its colours, and how long it shows.
type frame struct {
	screen  string
	seconds float64
}

const (
	filmBackground, filmForeground = "#14161a", "#d8d8d8"
	cellWidth, cellHeight, padding = 8.4, 18, 12
)

// film lays the frames one below another, and slides them past the picture's window.
func film(frames []frame, columns, rows int) string {
	width, height := float64(columns)*cellWidth+2*padding, rows*cellHeight+2*padding
	total := 0.0
	for _, f := range frames {
		total += f.seconds
	}
	var steps, screens strings.Builder
	elapsed := 0.0
	for i, f := range frames {
		fmt.Fprintf(&steps, "%.2f%%{transform:translateY(%dpx)}", 100*elapsed/total, -i*height)
		fmt.Fprintf(&screens, "<g transform=\"translate(%d %d)\">%s</g>\n", padding, i*height+padding, picture(f.screen))
		elapsed += f.seconds
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%d" xml:space="preserve" fill="%s" font-size="14" font-family="Menlo,Consolas,DejaVu Sans Mono,monospace">
<style>@keyframes play{%s}#film{animation:play %.1fs step-end infinite}text{white-space:pre}</style>
<rect width="100%%" height="100%%" rx="8" fill="%s"/>
<g id="film">
%s</g>
</svg>
`, width, height, filmForeground, steps.String(), total, filmBackground, screens.String())
}

var styledRun = regexp.MustCompile(`\x1b\[([0-9;]*)m|\x1b\].*?\x1b\\|([^\x1b]+)`)

// picture draws one screen. Each run of text is placed by its cell, so that any font lines up.
func picture(screen string) string {
	var out strings.Builder
	var current pen
	for row, line := range strings.Split(screen, "\n") {
		column := 0
		for _, run := range styledRun.FindAllStringSubmatch(line, -1) {
			if run[2] == "" {
				current.apply(run[1])
				continue
			}
			cells := text.Width(run[2])
			current.draw(&out, run[2], float64(column)*cellWidth, row*cellHeight, float64(cells)*cellWidth)
			column += cells
		}
	}
	return out.String()
}

// pen is the attributes that lathe's dark palette uses.
type pen struct {
	ink, paper    string
	bold, reverse bool
}

func (p *pen) apply(parameters string) {
	codes := strings.Split(parameters, ";")
	for ; len(codes) > 0; codes = codes[1:] {
		switch codes[0] {
		case "0":
			*p = pen{}
		case "1":
			p.bold = true
		case "7":
			p.reverse = true
		case "39":
			p.ink = ""
		case "49":
			p.paper = ""
		case "38":
			p.ink, codes = colourOf(codes)
		case "48":
			p.paper, codes = colourOf(codes)
		}
	}
}

// colourOf reads 38;5;N or 38;2;R;G;B, and gives the codes from the last of those on.
func colourOf(codes []string) (colour string, rest []string) {
	if codes[1] == "2" {
		return "rgb(" + strings.Join(codes[2:5], ",") + ")", codes[4:]
	}
	const firstOfCube, firstGrey = 16, 232
	n, _ := strconv.Atoi(codes[2])
	if n >= firstGrey {
		return fmt.Sprintf("rgb(%[1]d,%[1]d,%[1]d)", 8+10*(n-firstGrey)), codes[2:]
	}
	levels := []int{0, 95, 135, 175, 215, 255}
	n -= firstOfCube
	return fmt.Sprintf("rgb(%d,%d,%d)", levels[n/36], levels[n/6%6], levels[n%6]), codes[2:]
}

func (p pen) draw(out *strings.Builder, words string, x float64, y int, width float64) {
	if p.reverse {
		p.ink, p.paper = cmp.Or(p.paper, filmBackground), cmp.Or(p.ink, filmForeground)
	}
	if p.paper != "" {
		fmt.Fprintf(out, `<rect x="%.1f" y="%d" width="%.1f" height="%d" fill="%s"/>`, x, y, width+0.5, cellHeight, p.paper)
	}
	if strings.TrimSpace(words) == "" {
		return
	}
	fmt.Fprintf(out, `<text x="%.1f" y="%d" textLength="%.1f"`, x, y+cellHeight-4, width)
	if p.ink != "" {
		fmt.Fprintf(out, ` fill="%s"`, p.ink)
	}
	if p.bold {
		out.WriteString(` font-weight="bold"`)
	}
	fmt.Fprintf(out, ">%s</text>", html.EscapeString(words))
}
