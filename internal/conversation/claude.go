package conversation

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"lathe/internal/config"
	"lathe/internal/conversation/transcript"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/wording"
)

// FromClaude is the From of a conversation that Claude Code keeps, and claudeMark starts its title.
const (
	FromClaude = "Claude Code"
	claudeMark = "[" + FromClaude + "] "
)

// claudeFiles lists Claude Code's transcripts for the project, wherever it has been.
func (s Store) claudeFiles() (entries []Entry) {
	for _, root := range append([]string{s.root}, s.dirs.FormerRoots()...) {
		dir := s.dirs.ClaudeProject(root)
		files, _ := namesIn(dir) // most projects have none
		for _, file := range files {
			path := filepath.Join(dir, file)
			if id, ok := strings.CutSuffix(file, extension); ok && uuid.Validate(id) == nil && !s.isNamesakes(path, root) {
				entries = append(entries, Entry{ID: id, Path: path, From: FromClaude})
			}
		}
	}
	return entries
}

// isNamesakes reports whether a transcript is another project's than the one at root. Claude Code's
// name for a project keeps only its ASCII letters and digits, so my-app and my/app share a folder.
func (s Store) isNamesakes(path, root string) bool {
	began := transcript.FolderOf(path)
	if began == root || s.dirs.ClaudeProject(began) != filepath.Dir(path) {
		return false
	}
	return paths.IsDir(began) && paths.Resolve(began) != s.root
}

// ClaudeProjectIsAnothers reports whether Claude Code has used its folder for root only for other projects of a like name.
func ClaudeProjectIsAnothers(dirs config.Dirs, root string) bool {
	s := Store{dirs: dirs, root: root}
	dir := dirs.ClaudeProject(root)
	files, _ := namesIn(dir) // with none, nothing says whose it is
	files = slices.DeleteFunc(files, func(file string) bool { return !strings.HasSuffix(file, extension) })
	isOwn := func(file string) bool { return !s.isNamesakes(filepath.Join(dir, file), root) }
	return len(files) > 0 && !slices.ContainsFunc(files, isOwn)
}

// withClaudes adds those of Claude Code's conversations that have no copy here yet.
func (s Store) withClaudes(entries []Entry) []Entry {
	foreign := s.claudeFiles()
	if len(foreign) == 0 {
		return entries
	}
	listed := map[string]bool{}
	for _, entry := range entries {
		listed[entry.ID] = true
	}
	for _, entry := range foreign {
		if !listed[entry.ID] {
			entries = append(entries, entry)
			listed[entry.ID] = true
		}
	}
	return entries
}

func (e *Entry) describeClaudes() {
	if title := transcript.TitleOf(e.Path, e.Bytes); title != "" {
		e.Title = claudeMark + opening(&Input{Text: title})
	}
}

// isOwn tells a log of the store's from a transcript of Claude Code's.
func (s Store) isOwn(path string) bool { return paths.Within(path, s.dir) }

// Resume opens the conversation at a path that FindResumable gave, or a copy under newID if fork is set. One
// of Claude Code's is always copied, through mask, and keeps its id unless it is forked. The notices are for the user.
func (s Store) Resume(path string, fork bool, newID string, mask func(string) string) (log *Log, notices []string, err error) {
	if !s.isOwn(path) {
		if _, taken := s.byID(idOf(path)); !fork && taken != nil && uuid.Validate(idOf(path)) == nil {
			newID = idOf(path)
		}
		return s.copyClaudes(path, newID, mask)
	}
	notices = slices.Concat(s.overtaken(path), s.begunElsewhere(path))
	var damaged int
	if fork {
		log, damaged, err = s.Fork(path, newID)
	} else {
		log, damaged, err = Open(path)
	}
	if damaged > 0 {
		notices = append(notices, Damage(path, damaged))
	}
	return log, notices, err
}

// begunElsewhere says so if the conversation is another project's, since its tools will now work in this one.
func (s Store) begunElsewhere(path string) []string {
	reader, err := Read(path)
	if err != nil {
		return nil
	}
	defer reader.Close()
	root := reader.Header.Root
	if root == "" || root == s.root || slices.Contains(s.dirs.FormerRoots(), root) {
		return nil
	}
	return []string{fmt.Sprintf("This conversation began in %s, and goes on in %s.", root, s.root)}
}

// overtaken says so if Claude Code has gone on with the conversation that the log is a copy of.
func (s Store) overtaken(path string) []string {
	original := filepath.Join(s.dirs.ClaudeProject(s.root), filepath.Base(path))
	theirs, err := os.Stat(original)
	if err != nil {
		return nil
	}
	if ours, err := os.Stat(path); err != nil || !theirs.ModTime().After(ours.ModTime()) {
		return nil
	}
	return []string{"This is lathe's copy, and Claude Code has gone on with the original since. For a new copy, run `lathe --resume " + original + "`."}
}

func (s Store) copyClaudes(path, id string, mask func(string) string) (log *Log, notices []string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = file.Close() }()
	original, err := transcript.Read(file)
	if err != nil {
		return nil, nil, fmt.Errorf("read %s: %w", path, err)
	}
	if !slices.ContainsFunc(original.Entries, func(e transcript.Entry) bool { return e.Kind == transcript.Prompt || e.Kind == transcript.Summary }) {
		return nil, nil, fmt.Errorf("%s holds no conversation of Claude Code's", path)
	}
	if log, err = s.Create(id); err != nil {
		return nil, nil, err
	}
	log.Mask = mask
	log.retell(original)
	if err := log.Err(); err != nil {
		return nil, nil, errors.Join(err, log.Close(), os.Remove(log.path))
	}
	if original.Torn > 0 {
		notices = append(notices, fmt.Sprintf("%s of %s could not be read. The rest was loaded.", wording.Count(original.Torn, "row"), path))
	}
	if len(original.Unknown) > 0 {
		notices = append(notices, fmt.Sprintf("Rows of %s were passed over, since lathe does not know their type: %s.", path, wording.List(original.Unknown, 10)))
	}
	return log, notices, nil
}

// retell writes a transcript into a new log. Its model saw secrets that lathe's must not, so replies are masked too.
func (l *Log) retell(original *transcript.Transcript) {
	for _, e := range original.Entries {
		record := Record{At: e.At}
		text := llm.TextOf(e.Blocks)
		switch e.Kind {
		case transcript.Prompt:
			record.User = &Input{ID: e.ID, Text: text, Attached: llm.MediaOf(e.Blocks)}
		case transcript.Context:
			record.Note = &Note{Text: reminder(text)}
		case transcript.Reply:
			record.Assistant = &Answer{ID: e.ID, Model: e.Model, Message: llm.Message{Role: llm.Assistant, Blocks: maskReply(e.Blocks, l.Mask)}}
		case transcript.Result:
			record.Result = &Result{ID: e.ID, Content: e.Blocks, IsError: e.IsError}
		case transcript.Summary:
			if len(l.State().Said) == 0 { // the file starts here
				record.User = &Input{ID: e.ID, Text: l.Mask(text)}
			} else {
				record.Restate = summarised(l.State(), l.Mask(text))
			}
		}
		l.Append(record)
		if e.Kind == transcript.Reply && !slices.ContainsFunc(e.Blocks, func(b llm.Block) bool { return b.Kind == llm.KindCall }) {
			l.Append(Record{Ended: protocol.Done, At: e.At})
		}
	}
	l.Append(Record{Note: &Note{Text: reminder("Up to here the conversation was held in Claude Code, whose tools differ a little from yours. Read a file again before you change it.")}})
	if original.Title != "" {
		l.Append(Record{Title: opening(&Input{Text: original.Title})})
	}
}

func reminder(text string) string { return "<system-reminder>\n" + text + "\n</system-reminder>" }

// mostQuoted bounds the user's earlier messages that follow a summary, in bytes. The newest are kept.
const mostQuoted = 80_000

// summarised replaces a history with Claude Code's summary and, as lathe's own summaries do, the user's words.
func summarised(state State, summary string) *Restate {
	var quoted []llm.Block
	room := mostQuoted
	for _, said := range slices.Backward(state.Said) {
		room -= len(said.Text)
		if room < 0 {
			break
		}
		quoted = append(quoted, llm.Text("The user said earlier:\n"+said.Text))
	}
	slices.Reverse(quoted)
	state.Messages = []*llm.Message{{Role: llm.User, Blocks: append(quoted, llm.Text(summary))}}
	return &Restate{Reason: Compacted, State: state}
}

func maskReply(blocks []llm.Block, mask func(string) string) []llm.Block {
	blocks = maskBlocks(blocks, mask)
	for i, b := range blocks {
		if b.Kind == llm.KindCall {
			blocks[i].Input = llm.JSON(maskJSON(gjson.ParseBytes(b.Input).Value(), mask))
		}
	}
	return blocks
}

func maskJSON(value any, mask func(string) string) any {
	switch v := value.(type) {
	case string:
		return mask(v)
	case float64:
		if math.IsInf(v, 0) {
			return nil
		}
	case []any:
		for i := range v {
			v[i] = maskJSON(v[i], mask)
		}
	case map[string]any:
		for key := range v {
			v[key] = maskJSON(v[key], mask)
		}
	}
	return value
}
