package conversation

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"lathe/internal/config"
	"lathe/internal/sys/disk"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/textfile"
)

const (
	extension = ".jsonl"
	// A label file repeats a conversation's title, so that a list need not read logs.
	labelExtension = ".title"
)

// Store is the user's conversations, in one folder per project.
type Store struct {
	dir, project, root string
	dirs               config.Dirs
}

// StoreIn finds the store, as seen from one project.
func StoreIn(dirs config.Dirs) Store {
	return Store{filepath.Join(dirs.State, "conversations"), dirs.ProjectKey(), dirs.Root, dirs}
}

// Create starts a conversation in the project. An empty id is made up.
func (s Store) Create(id string) (*Log, error) {
	if id == "" {
		id = uuid.NewString()
	} else if parsed, err := uuid.Parse(id); err != nil || !strings.EqualFold(parsed.String(), id) {
		return nil, fmt.Errorf("the session id %q is not a UUID", id)
	} else if _, err := s.byID(id); err == nil {
		return nil, fmt.Errorf("conversation %s exists already; use --resume to go on with it", id)
	}
	return New(filepath.Join(s.dir, s.project, id+extension), id, s.root), nil
}

// Fork copies the conversation at path under a new id, and opens the copy.
func (s Store) Fork(path, id string) (log *Log, damaged int, err error) {
	source, err := Read(path)
	if err != nil {
		return nil, 0, err
	}
	defer source.Close()
	if log, err = s.Create(id); err != nil {
		return nil, 0, err
	}
	log.header.Opening, log.header.ForkedFrom = source.Header.Opening, source.Header.ID
	log.flush()
	if log.err == nil {
		_, err = io.Copy(log.file, io.NewSectionReader(source.file, 0, source.size))
	}
	err = errors.Join(err, log.Close())
	if err != nil {
		_ = os.Remove(log.path)
		return nil, 0, err
	}
	if log, damaged, err = Open(log.path); err == nil && log.state.Title != "" {
		log.Append(Record{Title: log.state.Title + " (fork)"})
	}
	return log, damaged, err
}

// Entry describes a stored conversation.
type Entry struct {
	ID       string    `json:"id"`
	Title    string    `json:"title"`
	Modified time.Time `json:"modified"`
	Bytes    int64     `json:"bytes"`
	Path     string    `json:"path"`
	// From is FromClaude for one that Claude Code keeps. Its Path is then no log of lathe's, and only Resume takes it.
	From string `json:"from,omitempty"`
}

// List gives the project's conversations, Claude Code's too, or every project's, newest first.
func (s Store) List(everywhere bool) ([]Entry, error) { return s.list(everywhere, true) }

func (s Store) list(everywhere, withClaudes bool) ([]Entry, error) {
	projects := []string{s.project}
	if everywhere {
		projects = s.projects()
	}
	var entries []Entry
	labelled := map[string]bool{}
	for _, project := range projects {
		dir := filepath.Join(s.dir, project)
		files, err := namesIn(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, file := range files {
			if id, ok := strings.CutSuffix(file, extension); ok {
				entries = append(entries, Entry{ID: id, Path: dir + "/" + file})
			} else if id, ok := strings.CutSuffix(file, labelExtension); ok {
				labelled[id] = true
			}
		}
	}
	if withClaudes {
		entries = s.withClaudes(entries)
	}
	var workers sync.WaitGroup
	for part := range slices.Chunk(entries, len(entries)/runtime.GOMAXPROCS(0)+1) {
		workers.Go(func() {
			buffer := make([]byte, 1024)
			for i := range part {
				part[i].describe(labelled[part[i].ID], buffer)
			}
		})
	}
	workers.Wait()
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.From != "" && e.Title == "" })
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(b.Modified.Compare(a.Modified), strings.Compare(a.ID, b.ID)) })
	return entries, nil
}

// namesIn lists a folder without sorting it.
func namesIn(dir string) ([]string, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = folder.Close() }()
	return folder.Readdirnames(0)
}

func (e *Entry) describe(labelled bool, buffer []byte) {
	if info, err := os.Stat(e.Path); err == nil {
		e.Modified = info.ModTime()
		e.Bytes = info.Size()
	}
	if e.From != "" {
		e.describeClaudes()
		return
	}
	if labelled {
		e.Title = string(disk.ReadStart(labelOf(e.Path), buffer))
	}
	if e.Title == "" {
		header, _, _ := bytes.Cut(disk.ReadStart(e.Path, buffer), []byte{'\n'})
		e.Title = gjson.GetBytes(header, "header.opening").Str
	}
}

// Find gives the log of the conversation with this id in any project, or else
// with this title or start of an id in this one. An empty name finds the latest.
func (s Store) Find(name string) (string, error) {
	path, err := s.FindResumable(name)
	if err == nil && !s.isOwn(path) {
		return "", fmt.Errorf("the conversation %s is Claude Code's; `lathe --resume %[1]s` goes on in a copy", idOf(path))
	}
	return path, err
}

// FindResumable is Find for Resume, and so also finds one of Claude Code's, by its file too.
// The latest is one of those only if lathe has none here.
func (s Store) FindResumable(name string) (string, error) {
	if path, err := s.byID(name); err == nil {
		return path, nil
	}
	if strings.HasSuffix(name, extension) && paths.Exists(name) {
		return filepath.Abs(name)
	}
	entries, err := s.list(false, name != "")
	if err == nil && len(entries) == 0 {
		entries, err = s.List(false)
	}
	if err != nil {
		return "", err
	}
	if name == "" {
		if len(entries) == 0 {
			return "", fmt.Errorf("there is no conversation in %s yet", s.root)
		}
		return entries[0].Path, nil
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool {
		return e.Title != name && e.Title != claudeMark+name && !strings.HasPrefix(e.ID, name)
	})
	switch len(entries) {
	case 0:
		return "", fmt.Errorf("no conversation has the id or title %q; `lathe history` lists them", name)
	case 1:
		return entries[0].Path, nil
	default:
		return "", fmt.Errorf("%q fits %d conversations, among them %s and %s; give a whole id", name, len(entries), entries[0].ID, entries[1].ID)
	}
}

func (s Store) byID(id string) (string, error) {
	if uuid.Validate(id) == nil {
		for _, project := range s.projects() {
			path := filepath.Join(s.dir, project, id+extension)
			if _, err := os.Stat(path); err == nil {
				return path, nil
			}
		}
	}
	return "", fs.ErrNotExist
}

func (s Store) projects() (names []string) {
	folders, _ := os.ReadDir(s.dir)
	for _, folder := range folders {
		if folder.IsDir() {
			names = append(names, folder.Name())
		}
	}
	return names
}

// Delete removes the conversation at path and all that belongs to it, unless it is open.
func (s Store) Delete(path string) error {
	held, err := lock(path)
	if errors.Is(err, ErrBusy) {
		return fmt.Errorf("conversation %s is open in another lathe, and was not deleted", idOf(path))
	} else if err != nil {
		return err
	}
	project := filepath.Base(filepath.Dir(path))
	output := filepath.Join(s.outputs(project), idOf(path))
	said := filepath.Join(s.saidFolder(project), idOf(path))
	return errors.Join(dropPrompts(s.prompts(project), idOf(path)), os.RemoveAll(said), os.RemoveAll(FolderOf(path)), os.RemoveAll(output), os.RemoveAll(labelOf(path)), os.Remove(path), held.Unlock())
}

// Prompts is the file of JSON lines in which the terminal keeps what was typed,
// each with the id of its "conversation".
func (s Store) Prompts() string { return s.prompts(s.project) }

func (s Store) prompts(project string) string {
	return filepath.Join(filepath.Dir(s.dir), "projects", project, "prompts.jsonl")
}

func dropPrompts(path, id string) error {
	all, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !bytes.Contains(all, []byte(id)) {
		return nil
	} else if err != nil {
		return err
	}
	kept := slices.DeleteFunc(slices.Collect(bytes.Lines(all)), func(line []byte) bool { return gjson.GetBytes(line, "conversation").Str == id })
	return textfile.Write(path, bytes.Join(kept, nil), 0o600)
}

// Outputs holds, in a folder per conversation, the output too long for a result.
// It is apart from the logs because the model may read it.
func (s Store) Outputs() string { return s.outputs(s.project) }

func (s Store) outputs(project string) string {
	return filepath.Join(filepath.Dir(s.dir), "output", project)
}

// FolderOf is the folder for the sub-agents of the conversation at path.
func FolderOf(path string) string { return strings.TrimSuffix(path, extension) }

// saveLabel ignores failure: the log has the title, and a list falls back on the opening.
func (l *Log) saveLabel() {
	if l.file != nil && l.state.Title != "" {
		_ = os.WriteFile(labelOf(l.path), []byte(l.state.Title), 0o600)
	}
}

func idOf(path string) string    { return strings.TrimSuffix(filepath.Base(path), extension) }
func labelOf(path string) string { return strings.TrimSuffix(path, extension) + labelExtension }
