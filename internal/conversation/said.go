package conversation

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"

	"lathe/internal/conversation/transcript"
	"lathe/internal/llm"
	"lathe/internal/sys/disk"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
)

// said is the words of the user and the model in one conversation.
//
// They are a small part of a log, which is mostly tool results, so a search keeps them in a file of their own. That
// is a cache, made again whenever the log has changed. Its four parts end in NULs: a stamp, the root, lower and text.
type said struct {
	root string
	// lower is text as it is compared, line for line.
	lower, text []byte
}

const saidFormat = "2"

func (s Store) saidFolder(project string) string {
	return filepath.Join(filepath.Dir(s.dir), "said", project)
}

// saidIn reads into buffer, so its result lasts until that is used again.
func (s Store) saidIn(e Entry, mask func(string) string, buffer *bytes.Buffer) said {
	project := s.project
	if e.From == "" {
		project = filepath.Base(filepath.Dir(e.Path))
	}
	path := filepath.Join(s.saidFolder(project), e.ID)
	stamp := saidFormat + " " + strconv.FormatInt(e.Bytes, 10) + " " + strconv.FormatInt(e.Modified.UnixNano(), 10)
	buffer.Reset()
	if file, err := disk.Open(path); err == nil {
		_, _ = buffer.ReadFrom(file) // one that is cut short lacks a part
		_ = file.Close()
	}
	if parts := bytes.Split(buffer.Bytes(), []byte{0}); len(parts) == 5 && string(parts[0]) == stamp {
		return said{string(parts[1]), parts[2], parts[3]}
	}

	var root, text string
	if e.From == "" {
		root, text = spokenInLog(e.Path)
	} else {
		root, text = s.root, mask(spokenInTranscript(e.Path))
	}
	text = strings.ReplaceAll(textfile.Printable(text), "\x00", " ")
	fresh := said{root, []byte(folded(text)), []byte(text)}
	// Without the cache a search is only slower.
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	_ = os.WriteFile(path, fmt.Appendf(nil, "%s\x00%s\x00%s\x00%s\x00", stamp, root, fresh.lower, fresh.text), 0o600)
	return fresh
}

func spokenInLog(path string) (root, text string) {
	reader, err := Read(path)
	if err != nil {
		return "", ""
	}
	defer reader.Close()
	var lines []string
	for _, r := range reader.Records("user", "assistant") {
		if r.User != nil {
			lines = append(lines, r.User.Shown())
		} else if r.Assistant != nil {
			lines = append(lines, llm.TextOf(r.Assistant.Message.Blocks))
		}
	}
	return reader.Header.Root, strings.Join(lines, "\n")
}

func spokenInTranscript(path string) string {
	file, err := disk.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	whole, _ := transcript.Read(file) // what came before an error can still be searched
	var lines []string
	for _, e := range whole.Entries {
		if e.Kind == transcript.Prompt || e.Kind == transcript.Reply {
			lines = append(lines, llm.TextOf(e.Blocks))
		}
	}
	return strings.Join(lines, "\n")
}

// dropStraySaid removes the words of the project's conversations that something other than Delete has removed.
func (s Store) dropStraySaid(entries []Entry) {
	listed := make(map[string]bool, len(entries))
	for _, e := range entries {
		listed[e.ID] = true
	}
	ids, _ := namesIn(s.saidFolder(s.project))
	for _, id := range ids {
		if !listed[id] {
			_ = os.Remove(filepath.Join(s.saidFolder(s.project), id))
		}
	}
}
