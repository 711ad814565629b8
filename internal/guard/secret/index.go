package secret

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"sync/atomic"
)

const (
	// minLength is the shortest value that is masked, and the width of the index.
	minLength = 4
	// minPart is the shortest start of a generated value that is masked by itself.
	minPart = 16
)

// credential is a value to mask.
type credential struct {
	text  string
	label string
	// keyed marks a value that could as well be an ordinary word. It is masked only after its key.
	keyed bool
}

// index finds any number of values in one pass over a text.
type index struct {
	// starts marks the hash of each value's first bytes.
	starts [1 << 14]bool
	// values lists, longest first, those that begin with the same bytes.
	values map[uint32][]credential
	// public are the values that the model may see, whatever their shape.
	public map[string]bool
	// clean is the last long text that had no secret, since a result is masked at several points on its way.
	clean atomic.Pointer[string]
}

func newIndex(all []credential, public map[string]bool) *index {
	slices.SortFunc(all, func(a, b credential) int {
		return cmp.Or(len(b.text)-len(a.text), strings.Count(b.label, "#")-strings.Count(a.label, "#"), strings.Compare(a.label, b.label))
	})
	x := &index{values: map[uint32][]credential{}, public: public}
	for _, c := range all {
		x.starts[slot(head(c.text))] = true
		x.values[head(c.text)] = append(x.values[head(c.text)], c)
	}
	return x
}

func head(text string) uint32 { return binary.LittleEndian.Uint32([]byte(text[:minLength])) }

func slot(head uint32) uint32 { return head * 0x9E3779B1 >> 18 }

func (x *index) holds(text string) bool {
	return x != nil && slices.ContainsFunc(x.values[head(text)], func(c credential) bool { return c.text == text })
}

// next gives the first place from i on at which a value may start, or -1.
func (x *index) next(text string, i int) int {
	recent := uint32(0)
	for j := i; j < len(text); j++ {
		recent = recent>>8 | uint32(text[j])<<24
		if x.starts[slot(recent)] && j-i >= minLength-1 {
			return j - (minLength - 1)
		}
	}
	return -1
}

// find gives the places of the values in a text, in order.
func (x *index) find(text string) (found []span) {
	if len(x.values) == 0 {
		return nil
	}
	for i := x.next(text, 0); i >= 0; i = x.next(text, i+1) {
		start := head(text[i:])
		longest := span{start: i, end: i}
		for _, c := range x.values[start] {
			if end := i + c.at(text, i); end > longest.end {
				longest.end, longest.label = end, c.label
			}
		}
		if longest.end > i {
			found = append(found, longest)
			i = longest.end - 1
		}
	}
	return found
}

// at gives the length of c where it stands at text[i:], or 0. A generated value also
// counts if it breaks off, as it does after "cut -c" or "head -c".
func (c credential) at(text string, i int) int {
	n := 0
	for n < len(c.text) && i+n < len(text) && text[i+n] == c.text[n] {
		n++
	}
	rest := text[i+n:]
	if n == len(c.text) {
		inAddress := strings.HasSuffix(text[:i], ":") && strings.HasPrefix(rest, "@")
		if c.keyed && !inAddress && (!c.followsKey(text[:i]) || rest != "" && inWord[rest[0]]) {
			return 0
		}
		return n
	}
	breaksOff := rest == "" || rest[0] <= ' ' || rest[0] > '~' || strings.ContainsAny(rest[:1], `"'*`) || strings.HasPrefix(rest, "..")
	if n >= minPart && breaksOff && random(c.text) && !strings.Contains(c.text, "://") {
		return n
	}
	return 0
}

func (c credential) followsKey(before string) bool {
	before = before[max(0, len(before)-200):]
	if above := strings.TrimRight(before, " \t\r\n0123456789+-"); strings.HasSuffix(above, ": |") || strings.HasSuffix(above, ": >") {
		before = above[:len(above)-1] // a YAML block starts on the next line, after any line number
	}
	before = strings.TrimRight(before, " \t=:>,\\\"'")
	if field, found := strings.CutSuffix(before, "value"); found {
		before = strings.TrimRight(field, " \t\r\n,0123456789\"'-+")
	}
	return strings.HasSuffix(before, keyOf(c.label))
}
