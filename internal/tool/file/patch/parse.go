// Package patch reads and applies the patch format that GPT models are trained
// to write, which is that of Codex. It touches no file.
package patch

import (
	"errors"
	"fmt"
	"strings"
)

// Action is what a patch does to a file.
type Action string

// The actions, as a file's heading names them.
const (
	Add    Action = "Add"
	Delete Action = "Delete"
	Update Action = "Update"
)

// File is the part of a patch that is about one file.
type File struct {
	Action Action
	Path   string
	// MoveTo, if set, is an updated file's new path.
	MoveTo string
	Hunks  []Hunk
	added  []string
}

// Text is an added file's.
func (f File) Text() string { return strings.Join(f.added, "") }

// Hunk is one change to a file.
type Hunk struct {
	// After, if set, is a line that comes somewhere before the change, such as a function's first.
	After string
	// Lines each start with a space, a minus or a plus.
	Lines []string
	// AtEnd says that the lines are the file's last.
	AtEnd bool
}

const (
	begin     = "*** Begin Patch"
	end       = "*** End Patch"
	moveTo    = "*** Move to: "
	endOfFile = "*** End of File"
)

// Parse reads a patch.
func Parse(text string) ([]File, error) {
	lines := strings.Split(strings.ReplaceAll(strings.TrimSpace(text), "\r\n", "\n"), "\n")
	// A model may write the here-document that it would have given a shell.
	if len(lines) > 3 && strings.Contains(lines[0], "<<") && strings.HasSuffix(lines[len(lines)-1], "EOF") {
		lines = lines[1 : len(lines)-1]
	}
	switch {
	case strings.TrimSpace(lines[0]) != begin:
		return nil, fmt.Errorf("the patch's first line must be %q", begin)
	case strings.TrimSpace(lines[len(lines)-1]) != end:
		return nil, fmt.Errorf("the patch's last line must be %q", end)
	}
	var files []File
	for i, line := range lines[1 : len(lines)-1] {
		var err error
		if file, ok := heading(line, files); ok {
			files = append(files, file)
		} else if len(files) == 0 {
			err = errNoHeading
		} else {
			err = files[len(files)-1].add(line)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d of the patch, %.80q: %w", i+2, line, err)
		}
	}
	if len(files) == 0 {
		return nil, errors.New("the patch names no file")
	}
	for _, file := range files {
		if file.Action == Update && (len(file.Hunks) == 0 || len(file.Hunks[len(file.Hunks)-1].Lines) == 0) {
			return nil, fmt.Errorf("the update of %s has a hunk with no lines", file.Path)
		}
	}
	return files, nil
}

var errNoHeading = errors.New(`expected "*** Add File: PATH", "*** Update File: PATH" or "*** Delete File: PATH"`)

// heading reads the line that starts a file's part. Inside an update, one that is indented is a line of context.
func heading(line string, before []File) (File, bool) {
	if len(before) == 0 || before[len(before)-1].Action != Update {
		line = strings.TrimSpace(line)
	}
	for _, action := range []Action{Add, Delete, Update} {
		if path, ok := strings.CutPrefix(line, "*** "+string(action)+" File: "); ok {
			return File{Action: action, Path: strings.TrimSpace(path)}, true
		}
	}
	return File{}, false
}

// add takes the next line of a file's part.
func (f *File) add(line string) error {
	switch {
	case f.Action == Update:
		return f.addToUpdate(line)
	case f.Action == Add && strings.HasPrefix(line, "+"):
		f.added = append(f.added, line[1:]+"\n")
		return nil
	case f.Action == Add:
		return errors.New("each line of an added file must start with +")
	default:
		return errNoHeading
	}
}

func (f *File) addToUpdate(line string) error {
	var last *Hunk
	if len(f.Hunks) > 0 {
		last = &f.Hunks[len(f.Hunks)-1]
	}
	trimmed := strings.TrimRight(line, " \t")
	startsHunk := trimmed == "@@" || strings.HasPrefix(trimmed, "@@ ")
	switch {
	case last == nil && f.MoveTo == "" && strings.HasPrefix(line, moveTo):
		f.MoveTo = strings.TrimSpace(line[len(moveTo):])
	case (startsHunk || trimmed == endOfFile) && last != nil && len(last.Lines) == 0:
		return errors.New("the hunk before it has no lines")
	case startsHunk:
		f.Hunks = append(f.Hunks, Hunk{After: strings.TrimPrefix(trimmed[len("@@"):], " ")})
	case trimmed == endOfFile && last != nil:
		last.AtEnd = true
	case last != nil && last.AtEnd && trimmed == "":
	case last != nil && last.AtEnd:
		return errors.New("a new hunk must start with @@")
	case line != "" && strings.IndexAny(line, " -+") != 0:
		return errors.New("each line of a hunk must start with a space, - or +")
	case last == nil: // the first hunk may lack its @@
		f.Hunks = []Hunk{{}}
		return f.addToUpdate(line)
	case line == "":
		last.Lines = append(last.Lines, " ")
	default:
		last.Lines = append(last.Lines, line)
	}
	return nil
}

// Sides gives a hunk's lines as they are, and as they will be.
func (h Hunk) Sides() (before, after []string) {
	for _, line := range h.Lines {
		if line[0] != '+' {
			before = append(before, line[1:])
		}
		if line[0] != '-' {
			after = append(after, line[1:])
		}
	}
	return before, after
}
