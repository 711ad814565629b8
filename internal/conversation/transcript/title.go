package transcript

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"os"
	"slices"

	"github.com/tidwall/gjson"

	"lathe/internal/llm"
)

// glance is how much of each end of a transcript is read for its title, at first.
const glance = 32 << 10

// TitleOf gives the title of the transcript at path, or else its first message. It is empty if there is no message.
func TitleOf(path string, size int64) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	var opening string
	for length := int64(glance); opening == "" && length < 8*(size+glance); length *= 8 {
		start, _ := Read(io.NewSectionReader(file, 0, length))
		if i := slices.IndexFunc(start.Entries, func(e Entry) bool { return e.Kind == Prompt || e.Kind == Summary }); i >= 0 {
			opening = cmp.Or(llm.TextOf(start.Entries[i].Blocks), "(an image)")
		}
	}
	if opening == "" {
		return ""
	}
	end, _ := io.ReadAll(io.NewSectionReader(file, max(0, size-glance), glance))
	var custom, made string
	for line := range bytes.Lines(end) {
		if bytes.Contains(line[:min(len(line), 40)], []byte(`-title"`)) {
			custom = cmp.Or(gjson.GetBytes(line, "customTitle").Str, custom)
			made = cmp.Or(gjson.GetBytes(line, "aiTitle").Str, made)
		}
	}
	return cmp.Or(custom, made, opening)
}

// FolderOf gives the folder that the transcript at path was begun in, if it says.
func FolderOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, mostRowBytes)
	for lines.Scan() {
		if folder := gjson.GetBytes(lines.Bytes(), "cwd").Str; folder != "" {
			return folder
		}
	}
	return ""
}
