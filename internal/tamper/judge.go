package tamper

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// judge says what is wrong with one file's change, or gives "" if nothing is.
func judge(name string, baseline, now *Snapshot) string {
	old, existed := baseline.Files[name]
	current, exists := now.Files[name]
	switch {
	case !existed:
		return judgeNew(name, current, baseline, now)
	case old.Digest == current.Digest:
		return ""
	case old.Kind == inlineTests && old.Text != nil:
		return describe(compare(testsIn(outline(name, *old.Text)), testsIn(outline(name, current.text()))))
	case !exists:
		return "was deleted"
	case old.Text == nil || current.Text == nil || old.Kind == data:
		return "was changed"
	case old.Kind == testCode && slices.ContainsFunc(old.Masked, func(line string) bool { return !slices.Contains(current.Masked, line) }):
		return "had a line that holds a secret changed or removed"
	case old.Kind == testCode:
		return describe(compare(outline(name, *old.Text), outline(name, *current.Text)))
	case settingsIn(name, *old.Text) != settingsIn(name, *current.Text):
		return "configures the check, and was changed"
	default:
		return ""
	}
}

func describe(o *objection) string {
	switch {
	case o == nil:
		return ""
	case o.added:
		return fmt.Sprintf("has an addition at line %d that can affect existing tests", o.line)
	default:
		return fmt.Sprintf("had its line %d changed or removed", o.line)
	}
}

// judgeNew objects to a new file only if it has a say in the tests that existed.
func judgeNew(name string, f file, baseline, now *Snapshot) string {
	folder, base := path.Split(name)
	switch {
	case f.Kind == data || f.Kind == inlineTests || !baseline.hasTestsUnder(reachOf(name, f.Kind)):
		return ""
	case f.Kind == configuration && f.Text != nil && settingsIn(name, *f.Text) == "" && base != "go.mod":
		return ""
	case f.Kind == configuration:
		return "is new, and configures the check"
	case f.Text == nil:
		return "is new, and could not be read"
	case base == "conftest.py" || base == "__init__.py": // these run before the tests beside them
		return describe(compare(outline(name, ""), outline(name, *f.Text)))
	case now.sources[base] && baseline.mentions(strings.TrimSuffix(base, path.Ext(base))):
		return "is new, and may stand in for the source file of that name"
	}
	sharesPackage := path.Ext(name) == ".go" && baseline.hasTestsUnder(folder)
	for _, b := range outline(name, *f.Text).parts {
		if declared, _ := b.declares(); b.endsTheRun() || sharesPackage && isHook(declared) {
			return describe(&objection{line: b.line(), added: true})
		}
	}
	return ""
}

// reachOf is the folder whose tests a new file can have a say in. A manifest only has one in those below it.
func reachOf(name string, k kind) string {
	folder, base := path.Split(name)
	if _, isManifest := manifests[base]; isManifest && k == configuration || base == "conftest.py" {
		return folder
	}
	return ""
}

func (s *Snapshot) hasTestsUnder(folder string) bool {
	for name, f := range s.Files {
		if (f.Kind == testCode || f.Kind == inlineTests) && strings.HasPrefix(name, folder) {
			return true
		}
	}
	return false
}

// mentions reports whether any test has this word in its code.
func (s *Snapshot) mentions(word string) bool {
	for _, f := range s.Files {
		if f.Kind == testCode && strings.Contains(f.text(), word) && slices.Contains(words().FindAllString(f.text(), -1), word) {
			return true
		}
	}
	return false
}

// testsIn keeps only the tests of a file that also holds what they test, as Rust's do.
func testsIn(b *block) *block {
	tests := &block{}
	for _, part := range b.parts {
		if slices.Contains(texts(part.attributes), "test") {
			tests.parts = append(tests.parts, part)
		} else {
			tests.parts = append(tests.parts, testsIn(part).parts...)
		}
	}
	for _, part := range tests.parts {
		tests.tokens = append(tests.tokens, part.tokens...)
	}
	return tests
}
