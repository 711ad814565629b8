package guard

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"lathe/internal/guard/rule"
	"lathe/internal/guard/secret"
	"lathe/internal/guard/survey"
	"lathe/internal/sys/derived"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

// scanner finds the files that rules and secrets are about. Rules are patterns,
// but a sandbox and a filter need the files themselves.
type scanner struct {
	// key is the same for two scanners that would find the same.
	key          string
	sandboxRules rule.Set
	named        []string // the paths that rules give outright
	surveys      []*survey.Survey
	// ruled are the surveys that some rule needs. That of the project may serve only to find secrets.
	ruled []*survey.Survey
	// settings finds the project's configuration files.
	settings *survey.Survey
}

// findings are what a scanner found. All paths exist.
type findings struct {
	// unreadable and unwritable paths have their links resolved.
	unreadable, unwritable []string
	secrets, links, gits   []string
	// partial says that a tree was too large to search to the end.
	partial bool
}

func newScanner(root string, sandboxRules rule.Set) *scanner {
	var key []byte
	for _, r := range sandboxRules {
		if r.Behavior != rule.Allow {
			key = fmt.Appendln(key, r)
		}
	}
	s := &scanner{sandboxRules: sandboxRules, key: string(key), settings: newSettingsSurvey(root)}
	globs := map[string][]*rule.Path{root: nil}
	for _, pattern := range append(sandboxRules.Unreadable(), sandboxRules.Unwritable()...) {
		switch {
		case pattern.Glob == "":
			s.named = append(s.named, pattern.Dir)
			continue
		case paths.Within(pattern.Real, root):
		case paths.Within(root, pattern.Real): // the project is searched by itself, so that it is never the part left out
			globs[pattern.Real] = append(globs[pattern.Real], pattern)
		default:
			globs[pattern.Real] = append(globs[pattern.Real], pattern)
			continue
		}
		globs[root] = append(globs[root], pattern)
	}
	for dir, patterns := range globs {
		tree := survey.New(dir, s.judge(root, dir == root, patterns))
		s.surveys = append(s.surveys, tree)
		if len(patterns) > 0 {
			s.ruled = append(s.ruled, tree)
		}
	}
	return s
}

func (s *scanner) judge(root string, project bool, patterns []*rule.Path) survey.Judge {
	return func(path string, kind fs.FileMode) (notable, enter bool) {
		if slices.ContainsFunc(patterns, func(p *rule.Path) bool { return p.Match(path) }) {
			if s.restricts(s.sandboxRules.Read, path) {
				return true, false
			}
			notable = !s.restricts(s.sandboxRules.Write, filepath.Dir(path))
		}
		name := filepath.Base(path)
		if project && (name == ".git" || kind == fs.ModeSymlink || kind.IsRegular() && secret.Classify(path) != secret.Plain) {
			notable = true
		}
		if !kind.IsDir() || name == ".git" || path == root || isKernels(path) {
			return notable, false
		}
		return notable, project && !dependencies(path) || slices.ContainsFunc(patterns, func(p *rule.Path) bool { return p.MayMatchIn(path) })
	}
}

// dependencies reports whether a folder holds other people's code or build
// output: much to search, and none of the user's secrets.
func dependencies(path string) bool {
	return derived.Suspect(filepath.Base(path)) && derived.Folder(path) != derived.None
}

// mostSettingsFiles bounds the configuration files that are read before a search. The shallowest come first.
const mostSettingsFiles = 1000

func newSettingsSurvey(root string) *survey.Survey {
	return survey.New(root, func(path string, kind fs.FileMode) (notable, enter bool) {
		if kind.IsDir() {
			return false, filepath.Base(path) != ".git" && !dependencies(path) && !isKernels(path)
		}
		return kind.IsRegular() && secret.IsConfig(path), false
	})
}

func isKernels(dir string) bool { return dir == "/proc" || dir == "/sys" || dir == "/dev" }

func (s *scanner) settingsFiles() (files []string) {
	finds, _ := s.settings.Finds()
	for _, find := range finds[:min(len(finds), mostSettingsFiles)] {
		files = append(files, find.Path)
	}
	return files
}

func (s *scanner) restricts(match func(rule.Behavior, string) *rule.Rule, path string) bool {
	return match(rule.Deny, path) != nil || match(rule.Ask, path) != nil
}

func (s *scanner) scanAll() findings { return s.search(s.surveys) }

// scanRuled is sure to find only the paths that rules are about. That is enough for a
// line that opens no file without naming it, and mostly spares a stat of each folder.
func (s *scanner) scanRuled() findings { return s.search(s.ruled) }

func (s *scanner) search(surveys []*survey.Survey) findings {
	var result findings
	var finds []survey.Find
	for _, path := range s.named {
		if _, err := os.Stat(path); err == nil {
			finds = append(finds, survey.Find{Path: path})
		}
	}
	for _, tree := range surveys {
		found, complete := tree.Finds()
		finds = append(finds, found...)
		result.partial = result.partial || !complete
	}
	for _, find := range finds {
		if s.restricts(s.sandboxRules.Read, find.Path) {
			result.unreadable = append(result.unreadable, paths.Resolve(find.Path))
		} else if s.restricts(s.sandboxRules.Write, find.Path) {
			result.unwritable = append(result.unwritable, paths.Resolve(find.Path))
		}
		if find.Kind == fs.ModeSymlink {
			result.links = append(result.links, find.Path)
		}
		if strings.HasSuffix(find.Path, "/.git") {
			result.gits = append(result.gits, find.Path)
		} else if secret.Classify(find.Path) != secret.Plain {
			result.secrets = append(result.secrets, find.Path)
		}
	}
	return result
}
