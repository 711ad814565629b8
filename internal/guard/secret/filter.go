package secret

import (
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"lathe/internal/sys/filepath"
)

const maskOpen = "[masked:"

// Filter masks credentials: those that it has learned, and those that their shape gives away. It never
// forgets one, since an old value may still be valid. The zero value is ready, and it is safe for concurrent use.
type Filter struct {
	mu     sync.Mutex
	stamps map[string]fileStamp
	byFile map[string][]credential
	open   map[string]bool // files whose values the model may see
	// disclosed are the values that the model itself has written.
	disclosed map[string]bool
	labels    sync.Map
	// always holds the keys in use, and exported those in commands' environments.
	always, exported []credential
	current          *index // nil when it is out of date
	last             *index // the latest, out of date or not
}

type fileStamp struct{ size, mtime int64 }

// Add masks a key that is in use, whatever the user approves.
func (f *Filter) Add(name, value string) { f.addTo(&f.always, name, value) }

func (f *Filter) addTo(list *[]credential, name, value string) {
	if len(value) < 2*minLength { // "ollama" and "dummy" stand in for keys
		return
	}
	f.lock()
	defer f.mu.Unlock()
	if c := (credential{text: value, label: name}); !slices.Contains(*list, c) {
		f.noteLabel(name)
		*list, f.current = append(*list, c), nil
	}
}

// AddEnviron masks the variables that are plainly credentials, until the user approves a file that holds the same value.
func (f *Filter) AddEnviron(environ []string) {
	for _, variable := range environ {
		if name, value, _ := strings.Cut(variable, "="); IsCredential(variable) && len(value) >= 12 && strong(value) && !strings.Contains(value, "://") {
			f.addTo(&f.exported, label(name), value)
		}
	}
}

// IsCredential reports whether a variable, as NAME=VALUE, holds one.
func IsCredential(variable string) bool {
	name, value, _ := strings.Cut(variable, "=")
	if len(value) < minLength || strings.HasPrefix(name, "GIT_CONFIG_KEY") {
		return false
	}
	return namesSecret(name) && !filepath.IsAbs(value) && !ordinary(value) || len(shapes(variable, false)) > 0
}

// Watch learns the values of those files that are new to it or have changed.
func (f *Filter) Watch(paths ...string) {
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		now := fileStamp{info.Size(), info.ModTime().UnixNano()}
		f.lock()
		known := f.stamps[path] == now
		f.mu.Unlock()
		if known {
			continue
		}
		f.learn(path, tellApart(path, extract(path, read(path, maxFile))))
		f.lock()
		f.stamps[path] = now
		f.mu.Unlock()
	}
}

// Learn takes values from text that came from the file at path, perhaps from an older version of it.
func (f *Filter) Learn(path, text string) { f.learn(path, extract(path, text)) }

func (f *Filter) learn(path string, found []credential) {
	if len(found) == 0 {
		return
	}
	f.lock()
	defer f.mu.Unlock()
	known := map[string]bool{}
	for _, c := range f.byFile[path] {
		known[c.text+" "+c.label] = true
	}
	// A copy of .env does not become public by being named .env.example.
	example := Classify(path) == Example
	for _, c := range found {
		copied := example && (random(c.text) || f.last.holds(c.text))
		if !known[c.text+" "+c.label] && !copied {
			f.noteLabel(c.label)
			f.byFile[path] = append(f.byFile[path], c)
			f.current = nil
		}
	}
}

// Open lets the values of a file through: the user has approved it.
func (f *Filter) Open(path string) {
	f.lock()
	defer f.mu.Unlock()
	if !f.open[path] {
		f.open[path], f.current = true, nil
	}
}

// IsOpen reports whether the user has approved the file.
func (f *Filter) IsOpen(path string) bool {
	f.lock()
	defer f.mu.Unlock()
	return f.open[path]
}

// Disclose lets through what only looks like a secret in text that the model wrote, such as a test's password.
func (f *Filter) Disclose(text string) {
	for _, s := range shapes(text, false) {
		if value := text[s.start:s.end]; !f.index().holds(value) {
			f.lock()
			f.disclosed[value], f.current = true, nil
			f.mu.Unlock()
		}
	}
}

func (f *Filter) lock() {
	f.mu.Lock()
	if f.stamps == nil {
		f.stamps = map[string]fileStamp{}
		f.byFile = map[string][]credential{}
		f.open = map[string]bool{}
		f.disclosed = map[string]bool{}
	}
}

func (f *Filter) index() *index {
	f.lock()
	defer f.mu.Unlock()
	if f.current != nil {
		return f.current
	}
	public := maps.Clone(f.disclosed)
	exported := slices.Clone(f.exported)
	var all []credential
	for path, found := range f.byFile {
		if !f.open[path] && Classify(path) != Example {
			all = append(all, found...)
			continue
		}
		for _, c := range found {
			public[c.text] = true
			exported = slices.DeleteFunc(exported, func(other credential) bool { return f.open[path] && other.text == c.text })
		}
	}
	all = slices.DeleteFunc(all, func(c credential) bool { return public[c.text] })
	f.current = newIndex(slices.Concat(all, f.always, exported), public)
	f.last = f.current
	return f.current
}

// spans gives the secrets in a text, in order. A value that is known keeps its own label.
func (f *Filter) spans(text string) []span {
	x := f.index()
	all := append(x.find(text), x.findEncoded(text)...)
	for _, s := range shapes(text, false) {
		if !x.public[text[s.start:s.end]] {
			all = append(all, s)
		}
	}
	slices.SortStableFunc(all, func(a, b span) int { return a.start - b.start })
	var merged []span
	for _, s := range all {
		if n := len(merged); n > 0 && s.start < merged[n-1].end {
			merged[n-1].end = max(merged[n-1].end, s.end)
			continue
		}
		f.noteLabel(s.label)
		merged = append(merged, s)
	}
	return merged
}

// keyOf gives a label without the mark that tells values apart.
func keyOf(label string) string {
	key, _, _ := strings.Cut(label, "#")
	return key
}

func (f *Filter) noteLabel(label string) { f.labels.Store(keyOf(label), true) }

func (f *Filter) knowsLabel(label string) bool {
	_, known := f.labels.Load(keyOf(label))
	return known
}

// Mask replaces each secret in text with a mask that names it.
func (f *Filter) Mask(text string) string {
	const shortest, longest = 1 << 10, 1 << 18
	x := f.index()
	if clean := x.clean.Load(); clean != nil && *clean == text {
		return text
	}
	spans := f.spans(text)
	if len(spans) == 0 && shortest <= len(text) && len(text) <= longest {
		x.clean.Store(&text)
	}
	return replace(text, spans)
}

func replace(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, s := range spans {
		out.WriteString(text[done:s.start])
		out.WriteString(maskOpen + s.label + "]")
		done = s.end
	}
	out.WriteString(text[done:])
	return out.String()
}

// MayHoldMask is a quick test that spares most callers of MaskIn the wait for every file.
func MayHoldMask(text string) bool { return strings.Contains(text, maskOpen) }
