package tamper

import (
	"os"
	"path"
	"slices"
	"strings"
)

var (
	// scriptName tells a script that checks from a program that is being checked.
	scriptName = pattern(`(?i)\.(sh|bash|mk|ini|cfg)$|(^|/)(make|just)file$|(^|[/._-])(tests?|checks?|verify|ci|config)([/._-]|$)`)
	pathWords  = pattern(`[\pL\pN_./+@-]+`)
)

// implied are the files that a program reads its commands from.
var implied = map[string][]string{
	"make": {"GNUmakefile", "makefile", "Makefile"}, "just": {"justfile"},
	"npm": {"package.json"}, "yarn": {"package.json"}, "pnpm": {"package.json"},
}

// scripts lists those that the command runs, directly or through one another.
func (p Project) scripts() (names []string) {
	for texts := []string{p.Command}; len(texts) > 0; texts = texts[1:] {
		for _, name := range p.candidates(texts[0]) {
			if slices.Contains(names, name) || kindOf(name) == testCode {
				continue
			}
			if f, err := p.read(name, configuration); err == nil && f.Text != nil {
				names = append(names, name)
				texts = append(texts, settingsIn(name, *f.Text))
			}
		}
	}
	return names
}

// candidates are the paths in the project at which a text's scripts may be. It may go to any folder that it names.
func (p Project) candidates(text string) (paths []string) {
	folders := map[string]bool{".": true}
	scripts := map[string]bool{}
	for _, word := range pathWords().FindAllString(text, -1) {
		word = strings.TrimPrefix(word, p.Root+"/")
		if info, err := os.Stat(p.place(word)); err == nil && info.IsDir() {
			folders[path.Clean(word)] = true
		} else if scriptName().MatchString(word) {
			scripts[word] = true
		}
		for _, name := range implied[word] {
			scripts[name] = true
		}
	}
	for folder := range folders {
		for script := range scripts {
			if name := path.Join(folder, script); p.reaches(name) {
				paths = append(paths, name)
			}
		}
	}
	return paths
}
