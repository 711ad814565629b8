package cmdline

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"lathe/internal/sys/paths"
)

// Limits on expansion. A word that passes one is unknown.
const (
	maxListed = 500
	maxFields = 5000
)

// expand gives the arguments that word becomes: quotes removed, and braces,
// globs, "~", $HOME and $PWD expanded. Other words are only guessed at.
func (p *parser) expand(word *syntax.Word, dirs []string) []Word {
	if lit := word.Lit(); lit != "" && !strings.ContainsAny(lit, `*?[{~\`) {
		return []Word{{lit, true}}
	}
	if _, pipe := word.Parts[0].(*syntax.ProcSubst); pipe && len(word.Parts) == 1 {
		return []Word{{"/dev/null", true}} // no file; its commands are judged by themselves
	}
	var words []Word
	if p.static(word.Parts) && (!strings.HasPrefix(p.text(word), "~") || strings.HasPrefix(p.text(word)+"/", "~/")) {
		for _, dir := range dirs {
			fields, ok := p.fields(word, dir)
			if !ok {
				return []Word{{Text: p.guess(word.Parts)}}
			}
			if !slices.Equal(words, fields) {
				words = append(words, fields...)
			}
		}
		return words
	}
	// A variable that the line itself sets is tried with each of its values.
	var name string
	syntax.Walk(word, func(n syntax.Node) bool {
		if _, inner := n.(*syntax.Stmt); inner {
			return false
		}
		if param, ok := n.(*syntax.ParamExp); ok && param.Param != nil && len(p.values[param.Param.Value]) > 0 {
			name = param.Param.Value
		}
		return true
	})
	all := p.values[name]
	for i := range all {
		p.values[name] = all[i : i+1]
		text := p.guess(word.Parts)
		if _, bare := word.Parts[0].(*syntax.ParamExp); !bare {
			words = append(words, Word{Text: text})
			continue
		}
		for _, field := range strings.Fields(text) {
			words = append(words, Word{Text: field})
		}
	}
	p.values[name] = all
	if len(words) == 0 {
		words = []Word{{Text: p.guess(word.Parts)}}
	}
	return words
}

func (p *parser) fields(word *syntax.Word, dir string) (words []Word, ok bool) {
	ok = dir != "" || !strings.Contains(p.text(word), "PWD")
	config := &expand.Config{
		Env:      expand.ListEnviron("HOME="+p.shell.Home, "PWD="+dir, "?=0", p.counter+"="+p.count),
		GlobStar: slices.Contains(p.shell.Options, "globstar"), DotGlob: slices.Contains(p.shell.Options, "dotglob"),
		NullGlob: slices.Contains(p.shell.Options, "nullglob"), NoCaseGlob: slices.Contains(p.shell.Options, "nocaseglob"),
		ReadDir2: func(path string) ([]fs.DirEntry, error) {
			p.listed++
			if dir == "" || p.listed > maxListed || paths.Foreign(asOpened(path)) {
				ok = false
				return nil, errors.New("not listed")
			}
			return os.ReadDir(asOpened(path))
		},
	}
	for field, err := range expand.FieldsSeq(config, word) {
		if err != nil || len(words) == maxFields {
			return nil, false
		}
		words = append(words, Word{field, true})
	}
	return words, ok
}

// static reports whether the value of parts is known before the line runs.
func (p *parser) static(parts []syntax.WordPart) bool {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit, *syntax.SglQuoted:
		case *syntax.DblQuoted:
			if !p.static(part.Parts) {
				return false
			}
		case *syntax.ParamExp:
			name := strings.Trim(p.text(part), "${}")
			if name != p.counter && (!among(name, "HOME PWD ?") || len(p.values[name]) > 0) || name == "" {
				return false
			}
		default:
			return false
		}
	}
	return true
}

// guess spells parts without their quotes, and with what is known of their variables.
func (p *parser) guess(parts []syntax.WordPart) string {
	var all strings.Builder
	for _, part := range parts {
		text := p.text(part)
		switch part := part.(type) {
		case *syntax.Lit:
			text = part.Value
		case *syntax.SglQuoted:
			text = part.Value
		case *syntax.DblQuoted:
			text = p.guess(part.Parts)
		default:
			if name := strings.Trim(text, "${}"); len(p.values[name]) > 0 {
				text = p.values[name][0]
			} else if name == "HOME" {
				text = p.shell.Home
			}
		}
		p.spent += len(text)
		if p.spent > maxSpent {
			p.line.Err = errTooLarge
			break
		}
		all.WriteString(text)
	}
	return all.String()
}

func (p *parser) assign(name string, values []*syntax.Word, dirs []string) {
	if name == p.counter {
		p.line.Opaque = "a loop that sets its own variable"
	}
	var all []string
	for _, value := range values {
		all = append(all, texts(p.expand(value, dirs))...)
	}
	p.values[name] = all[:min(len(all), maxFields)]
}

// harmless reports whether a variable in front of a command only adjusts its manner.
func harmless(name string) bool {
	return strings.HasPrefix(name, "LC_") || slices.Contains(strings.Fields(`LANG LANGUAGE TZ TERM COLUMNS CI
		NO_COLOR FORCE_COLOR DEBUG NODE_ENV GOOS GOARCH CGO_ENABLED GO111MODULE GOMAXPROCS RUST_LOG RUST_BACKTRACE
		PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE`), name)
}

// steers reports whether setting a variable may change what later commands do.
// A lower-case name is the line's own, but for the few that programs read.
func steers(name string) bool {
	return name != strings.ToLower(name) && !harmless(name) ||
		strings.HasSuffix(name, "path") || strings.HasSuffix(name, "_proxy") || strings.HasPrefix(name, "npm_")
}
