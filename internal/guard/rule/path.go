package rule

import (
	"errors"
	"strings"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// Path is a pattern in the manner of gitignore. Matching a folder matches all that is in it.
type Path struct {
	// Dir is the longest literal part: every match is Dir or lies under it.
	Dir string
	// Glob is the rest. It is empty when the pattern names just Dir.
	Glob string
	// Real is Dir with links resolved, for patterns that restrict; otherwise Dir.
	Real string

	negated  bool
	relative bool
	// looksAbsolute is set for a "/p" that starts from Base, though it exists only from the root.
	looksAbsolute bool
	// loose ignores how accents are composed, and caseless ignores case too.
	loose, caseless bool
}

// ParsePath reads a path pattern. One that restricts is read the more widely.
func ParsePath(spec string, origin Origin, restricts bool) (*Path, error) {
	p := &Path{Dir: origin.Root, loose: restricts}
	spec, p.negated = strings.CutPrefix(spec, "!")
	if p.negated && !restricts {
		return nil, errors.New(`"!" works only in deny and ask rules`)
	}
	volume, spec := cutVolume(spec)
	switch first, _, _ := strings.Cut(spec[min(1, len(spec)):], "/"); {
	case volume != "":
		p.Dir = filepath.Clean(volume + "/")
	case strings.HasPrefix(spec, "//"):
		p.Dir = "/"
	case spec == "~" || strings.HasPrefix(spec, "~/"):
		p.Dir, spec = origin.Home, spec[1:]
	case strings.HasPrefix(spec, "/"):
		// People write absolute paths with one slash. Where only that reading can
		// match anything, it is the one they meant. But nothing is allowed on a guess.
		onlyAbsolute := first != "" && paths.Exists(filepath.Clean("/"+first)) && !paths.Exists(filepath.Join(origin.Base, first))
		if restricts && onlyAbsolute || strings.HasPrefix(spec, origin.Root+"/") {
			p.Dir = "/"
		} else {
			p.Dir, p.looksAbsolute = origin.Base, onlyAbsolute
		}
	default:
		p.relative = true
		name := strings.TrimSuffix(spec, "/")
		if restricts {
			name = strings.TrimSuffix(name, "/**")
		}
		if !strings.Contains(name, "/") && name != "." && name != ".." {
			spec = "**/" + spec
		}
	}
	segments := strings.Split(strings.Trim(spec, "/"), "/")
	for len(segments) > 0 && segments[len(segments)-1] == "**" {
		segments = segments[:len(segments)-1]
	}
	for len(segments) > 0 && !strings.ContainsAny(segments[0], `*?[{\`) {
		next := filepath.Join(p.Dir, segments[0])
		if restricts && norm.NFC.String(segments[0]) != norm.NFD.String(segments[0]) && !paths.Exists(next) {
			break // it may be on disk in another spelling, which only a search finds
		}
		p.Dir, segments = next, segments[1:]
	}
	p.Glob = strings.Join(segments, "/")
	if !doublestar.ValidatePattern(p.Glob) {
		return nil, errors.New("its brackets do not balance")
	}
	p.Real = p.Dir
	if restricts || !strings.HasPrefix(p.Dir, origin.Root+"/") {
		p.Real = paths.Resolve(p.Dir)
	}
	if filepath.OnWindows {
		p.loose, p.caseless = true, true
	} else {
		p.caseless = restricts && paths.IgnoresCase(p.Real)
	}
	return p, nil
}

// cutVolume takes the drive or share off a pattern on Windows, and gives the rest forward slashes.
func cutVolume(spec string) (volume, rest string) {
	if !filepath.OnWindows {
		return "", spec
	}
	isShare := strings.HasPrefix(spec, `\\`) || strings.HasPrefix(spec, "///")
	// No name starts with a closing bracket, so a backslash before one shows that brackets are escaped.
	if !strings.Contains(spec, `\]`) && !strings.Contains(spec, `\}`) {
		spec = filepath.ToSlash(spec)
	}
	start := strings.TrimLeft(spec, "/")
	if isShare {
		start = "//" + start
	}
	volume = filepath.Volume(start)
	if volume == "" {
		return "", spec
	}
	return volume, start[len(volume):]
}

// Match reports whether the clean, absolute path, or a folder above it, matches.
func (p *Path) Match(path string) bool {
	return p.under(p.Dir, path) || p.Real != p.Dir && p.under(p.Real, path)
}

func (p *Path) under(dir, path string) bool {
	pattern := p.Glob
	if dir == "/" { // which on Windows stands for every drive
		path = path[len(filepath.Volume(path)):]
	}
	if p.loose {
		dir = p.loosen(dir)
		path = p.loosen(path)
		pattern = p.loosen(pattern)
	}
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, "/"))
	if !ok || rest != "" && rest[0] != '/' {
		return false
	}
	if pattern == "" {
		return true
	}
	name, anywhere := strings.CutPrefix(pattern, "**/")
	anywhere = anywhere && !strings.Contains(name, "/")
	for rest = strings.TrimPrefix(rest, "/"); rest != ""; {
		slash := strings.LastIndexByte(rest, '/')
		if anywhere && paths.MatchGlob(name, rest[slash+1:]) || !anywhere && paths.MatchGlob(pattern, rest) {
			return true
		}
		rest = rest[:max(0, slash)]
	}
	return false
}

func (p *Path) loosen(name string) string {
	if p.caseless {
		return paths.Fold(name)
	}
	return norm.NFC.String(name)
}

// Escape makes a literal path safe inside a pattern.
func Escape(path string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(path)
}

// MayMatchIn reports whether anything inside the folder could match.
func (p *Path) MayMatchIn(dir string) bool {
	if p.Dir == "/" {
		dir = filepath.Volume(p.Real) + dir[len(filepath.Volume(dir)):]
	}
	rest, ok := strings.CutPrefix(dir+"/", strings.TrimSuffix(p.Real, "/")+"/")
	if !ok {
		return strings.HasPrefix(p.Real, dir+"/")
	}
	return strings.Contains(p.Glob, "**") || strings.Count(rest, "/") <= strings.Count(p.Glob, "/")
}
