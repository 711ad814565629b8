package secret

import (
	"fmt"
	"slices"
	"strings"
)

// mask is one mask in a text.
type mask struct {
	start, end int
	// after is the word before it on its line, which is mostly its key.
	after string
}

// masksIn finds the masks in a text that stand for a secret, and are not just written about.
func (f *Filter) masksIn(text string) (masks []mask) {
	for done := 0; ; {
		at := strings.Index(text[done:], maskOpen)
		if at < 0 {
			return masks
		}
		start := done + at
		done = start + len(maskOpen)
		if name, _, closed := strings.Cut(text[done:min(done+80, len(text))], "]"); closed && f.knowsLabel(name) {
			masks = append(masks, mask{start, done + len(name) + 1, wordBefore(text, start)})
		}
	}
}

func wordBefore(text string, end int) string {
	for end > 0 && !inWord[text[end-1]] && text[end-1] != '\n' && text[end-1] != '\r' {
		end--
	}
	start := end
	for start > 0 && inWord[text[start-1]] {
		start--
	}
	return text[start:end]
}

// MaskIn returns the first mask in text that stands for a secret, or "".
func (f *Filter) MaskIn(text string) string {
	if masks := f.masksIn(text); len(masks) > 0 {
		return text[masks[0].start:masks[0].end]
	}
	return ""
}

// Restore puts a file's secrets back into a new version of its masked text. Each mask must
// stand beside the same key as before, so none can carry a value from or to another place.
func (f *Filter) Restore(original, edited string) (string, error) {
	type place struct{ after, mask, value string }
	var places []place
	spans := f.spans(original)
	masked, shift := replace(original, spans), 0
	for _, s := range spans {
		shown := maskOpen + s.label + "]"
		places = append(places, place{wordBefore(masked, s.start+shift), shown, original[s.start:s.end]})
		shift += len(shown) - (s.end - s.start)
	}
	var out strings.Builder
	var values []string
	done := 0
	for _, m := range f.masksIn(edited) {
		shown := edited[m.start:m.end]
		if strings.Contains(original, shown) { // the file itself has this text
			continue
		}
		fitting := slices.DeleteFunc(slices.Clone(places), func(p place) bool { return p.after != m.after || p.mask != shown })
		if len(fitting) == 0 || slices.ContainsFunc(fitting, func(p place) bool { return p.value != fitting[0].value }) {
			return "", fmt.Errorf("%s only stands in for a secret that you were not shown, and can stay only where it was: in the same file, after the same key. Read the file again if it has changed, or ask the user", shown)
		}
		out.WriteString(edited[done:m.start] + fitting[0].value)
		done = m.end
		values = append(values, fitting[0].value)
	}
	out.WriteString(edited[done:])
	after := f.Mask(out.String())
	for _, value := range values {
		if strings.Count(after, value) > strings.Count(edited, value) {
			return "", fmt.Errorf("that change would uncover a secret; keep the text around each %s…] as it is", maskOpen)
		}
	}
	return out.String(), nil
}
