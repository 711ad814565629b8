package frames

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"lathe/internal/sys/derived"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/walk"
	"lathe/internal/tool"
)

const (
	// mostMentions bounds the places that are tried.
	mostMentions = 60
	// mostFiles bounds the search for a file that is named without its folder.
	mostFiles = 50_000
)

type place struct {
	path string
	line int
}

// mention matches the ways in which tools name a line: a.go:12, a.ts(12,3), A.java:[12,3], "a.py", line 12.
var mention = sync.OnceValue(func() *regexp.Regexp {
	stem := `[\pL\pN_./@+~-]+`
	if filepath.OnWindows { // where a drive shows the start of a path, which may then hold spaces
		stem = `(?:\b[A-Za-z]:[\\/][^:*?"<>|\n]+?|[\pL\pN_./\\@+~-]+)`
	}
	return regexp.MustCompile(`File "([^"\n]+)", line (\d+)|(` + stem + `\.[A-Za-z]\w*)(?::\[?|\(|:line | on line )(\d+)`)
})

// placesIn lists those that an output names, the innermost frames and the first errors first.
func placesIn(output string) (places []place) {
	// Python alone puts the innermost frame last, so each run of its frames is turned round.
	var traceback []place
	flush := func() {
		slices.Reverse(traceback)
		places = append(places, traceback...)
		traceback = nil
	}
	for line := range strings.Lines(output) {
		if len(places) >= mostMentions {
			break
		}
		if !strings.HasPrefix(line, " ") && !strings.Contains(line, ": in ") {
			flush()
		}
		if len(line) > 1000 || strings.Contains(strings.ToLower(line), "warning") {
			continue
		}
		for _, match := range mention().FindAllStringSubmatch(line, 2) {
			number, _ := strconv.Atoi(match[2] + match[4])
			at := place{match[1] + match[3], number}
			if match[1] != "" || strings.Contains(line, match[0]+": in ") {
				traceback = append(traceback, at)
			} else {
				places = append(places, at)
			}
		}
	}
	flush()
	return places
}

// finder turns the names in an output into files of the project.
type finder struct {
	ws *tool.Workspace
	// dir is where the command started.
	dir    string
	hidden func(path string) bool
	// files is filled when it is first needed.
	files []walk.Entry
}

// find gives "" for what is not the project's own source, or may not be shown.
func (f *finder) find(ctx context.Context, name string) string {
	path := f.locate(ctx, name)
	if path == "" || !f.ws.Holds(path) || f.hidden(path) || walk.IsIgnored(f.ws.Root, path, false) {
		return ""
	}
	for folder := range strings.SplitSeq(f.ws.Rel(path), "/") {
		if derived.ByName(folder) != derived.None || folder == "site-packages" {
			return ""
		}
	}
	return path
}

// locate also finds a name that is relative to some other folder, as in the output of go test and of Java, if only one file fits.
func (f *finder) locate(ctx context.Context, name string) (path string) {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	for _, dir := range []string{f.dir, f.ws.Root} {
		if _, err := os.Stat(f.ws.Disk(filepath.Join(dir, name))); err == nil {
			return filepath.Join(dir, name)
		}
	}
	if f.files == nil {
		f.files, _ = walk.List(ctx, f.ws.Disk(f.ws.Root), walk.Options{MaxFiles: mostFiles})
	}
	ending := "/" + filepath.Clean(name)
	for _, file := range f.files {
		if !strings.HasSuffix(file.Path, ending) {
			continue
		}
		if path != "" {
			return ""
		}
		path = f.ws.Abs(file.Path)
	}
	return path
}
