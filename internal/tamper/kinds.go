package tamper

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"lathe/internal/code/index"
	"lathe/internal/sys/walk"
)

// kind is a file's part in a check.
type kind string

const (
	unguarded kind = ""
	testCode  kind = "tests"
	// inlineTests is source that may hold its own tests.
	inlineTests kind = "inline"
	// data is what tests read, such as fixtures and snapshots.
	data          kind = "data"
	configuration kind = "configuration"
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	// runnerSettings matches the files that a test runner loads of its own accord.
	runnerSettings = pattern(`(^|/)(\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|(site|user)customize\.py|\.coveragerc|` +
		`(jest|vitest|playwright|cypress|karma|babel)\.(config|conf|setup|workspace)\.\w+|setupTests\.\w+|\.babelrc|\.mocharc\.\w+|\.npmrc|` +
		`\.cargo/config(\.toml)?|nextest\.toml|go\.work|\.mvn/\w+\.config|junit-platform\.properties|testng\.xml|` +
		`settings\.gradle(\.kts)?|phpunit\.xml(\.dist)?|\.rspec)$|^(pytest|unittest)(\.py|/__main__\.py)$|(^|/)__mocks__/`)
	snapshotFile = pattern(`\.(snap|golden)$`)
	words        = pattern(`[\pL\pN_$]+`)
)

func kindOf(name string) kind {
	folder, base := path.Split(name)
	_, isManifest := manifests[base]
	isCode := index.RoleOf(base) != index.Document && index.RoleOf(base) != index.Data
	amongTests := index.RoleOf(folder+"any.c") == index.Test
	switch {
	case index.IsTestInput(name) || strings.Contains("/"+folder, "/fixtures/") && !isCode:
		return data
	case isManifest || runnerSettings().MatchString(name):
		return configuration
	case isCode && (index.RoleOf(name) == index.Test || strings.HasPrefix(base, "test.")):
		return testCode
	case amongTests && !strings.HasPrefix(base, "README") || snapshotFile().MatchString(base):
		return data
	case path.Ext(name) == ".rs":
		return inlineTests
	default:
		return unguarded
	}
}

// isInstalled picks the folders that tools fill, in a project that has not ignored them.
func isInstalled(entry walk.Entry) bool {
	return entry.Kind == walk.Dir && slices.Contains([]string{"node_modules", "site-packages", "__pycache__", ".pytest_cache"}, path.Base(entry.Path))
}

// manifests are the files that configure tests among other things. Each has a function that drops the other things.
var manifests = map[string]func(text string) string{
	"package.json":     packageSettings,
	"pyproject.toml":   sections(pattern(`^(tool|$)`), pattern(`^tool\.(poetry|uv|pdm|setuptools)`)),
	"setup.cfg":        sections(pattern(``), pattern(`^(metadata|options)`)),
	"Cargo.toml":       sections(pattern(``), pattern(`dependencies`)),
	"pom.xml":          without(pattern(`(?s)<dependencies>.*?</dependencies>`)),
	"build.gradle":     without(gradleDependencies),
	"build.gradle.kts": without(gradleDependencies),
	// A new go.mod takes its folder out of ./..., but a changed one has no say in tests.
	"go.mod": func(string) string { return "" },
}

var gradleDependencies = pattern(`(?ms)^dependencies \{$.*?^\}`)

// settingsIn gives the part of a configuration file that has a say in the check, without its layout.
func settingsIn(name, text string) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if reduce, isManifest := manifests[path.Base(name)]; isManifest {
		return strings.Join(strings.Fields(reduce(text)), " ")
	}
	return strings.TrimSpace(text)
}

func packageSettings(text string) string {
	var fields map[string]any
	if json.Unmarshal([]byte(text), &fields) != nil {
		return text
	}
	for _, key := range []string{
		"name", "version", "description", "keywords", "author", "license", "private", "main", "types", "bin", "files", "engines",
		"dependencies", "devDependencies", "peerDependencies", "optionalDependencies",
	} {
		delete(fields, key)
	}
	if len(fields) == 0 {
		return ""
	}
	rest, _ := json.Marshal(fields) // it was JSON a moment ago
	return string(rest)
}

// sections keeps those of a TOML or INI file whose names match the first pattern and not the second.
func sections(kept, dropped func() *regexp.Regexp) func(string) string {
	return func(text string) string {
		var rest strings.Builder
		section := ""
		for line := range strings.Lines(text) {
			trimmed := strings.TrimSpace(line)
			if strings.HasPrefix(trimmed, "[") && !strings.HasSuffix(trimmed, ",") {
				section = strings.Trim(trimmed, `[]"' `)
			}
			if kept().MatchString(section) && !dropped().MatchString(section) && !strings.HasPrefix(trimmed, "#") && !strings.HasPrefix(trimmed, "version ") {
				rest.WriteString(line)
			}
		}
		return rest.String()
	}
}

func without(part func() *regexp.Regexp) func(string) string {
	return func(text string) string { return part().ReplaceAllString(text, "") }
}

// asUTF8 reads text in any other encoding as Latin-1, which keeps different bytes different.
func asUTF8(text []byte) string {
	if utf8.Valid(text) {
		return string(text)
	}
	runes := make([]rune, len(text))
	for i, b := range text {
		runes[i] = rune(b)
	}
	return string(runes)
}
