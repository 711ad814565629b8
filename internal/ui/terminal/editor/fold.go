package editor

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"lathe/internal/llm"
)

// fold stands in the text as its label.
type fold struct {
	label, text string
	image       *llm.Block
}

const (
	// A paste past either limit is folded.
	foldLines = 8
	foldBytes = 1000
	// MostUnfolded is the size past which a text stays folded however it comes.
	MostUnfolded = 20_000
)

func (e *Editor) fold(s string) (label string) {
	size := fmt.Sprintf("%d characters", utf8.RuneCountInString(s))
	if lines := strings.Count(strings.TrimSuffix(s, "\n"), "\n") + 1; lines > 1 {
		size = fmt.Sprintf("%d lines", lines)
	}
	label = fmt.Sprintf("[Pasted #%d: %s]", len(e.folds)+1, size)
	e.folds = append(e.folds, fold{label: label, text: s})
	return label
}

func (e *Editor) foldImage(image llm.Block) (label string) {
	label = fmt.Sprintf("[Image #%d]", len(e.folds)+1)
	e.folds = append(e.folds, fold{label: label, image: &image})
	return label
}

// Attach inserts an image.
func (e *Editor) Attach(image llm.Block) { e.replace(e.caret, e.caret, e.foldImage(image)+" ") }

// nearestPaste gives the folded paste that is nearest to the caret and where its label starts, or -1.
func (e *Editor) nearestPaste() (nearest fold, at int) {
	at, least := -1, len(e.text)+1
	for _, f := range e.folds {
		start := strings.Index(e.text, f.label)
		distance := max(start-e.caret, e.caret-start-len(f.label))
		if f.image == nil && start >= 0 && distance < least {
			nearest, at, least = f, start, distance
		}
	}
	return nearest, at
}

// NearestPaste gives the text of the folded paste that is nearest to the caret.
func (e *Editor) NearestPaste() (pasted string, found bool) {
	nearest, at := e.nearestPaste()
	return nearest.text, at >= 0
}

// ReplacePaste puts a text in place of that paste, unfolded unless it is very long.
func (e *Editor) ReplacePaste(s string) {
	nearest, at := e.nearestPaste()
	if at < 0 {
		return
	}
	if len(s) > MostUnfolded {
		s = e.fold(s)
	}
	e.replace(at, at+len(nearest.label), s)
}

// Append adds another draft on a new line, with its pastes and images, and leaves the caret before it.
func (e *Editor) Append(other Editor) {
	end := len(e.text)
	e.caret = end
	if other.text == "" {
		return
	}
	var relabelled []string
	for _, f := range other.folds {
		if f.image != nil {
			relabelled = append(relabelled, f.label, e.foldImage(*f.image))
		} else {
			relabelled = append(relabelled, f.label, e.fold(f.text))
		}
	}
	e.replace(end, end, "\n"+strings.NewReplacer(relabelled...).Replace(other.text))
	e.caret = end
}
