package bestof

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"lathe/internal/agent"
	"lathe/internal/agent/merge"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/walk"
)

// change is what a try did to one file.
type change struct {
	protocol.Change
	name string
	// showable says that Old and New hold its text, which is no secret.
	showable bool
}

// findChanges compares the files that a try has touched with the project's.
func (try *try) findChanges(ctx context.Context, t *agent.Turn) (changes []change) {
	touched := map[string]walk.Info{}
	for _, entry := range try.copied {
		touched[entry.Path] = entry.Info
	}
	now, _ := walk.List(ctx, try.copy.Tree(), walk.Options{Stat: true}) // what it lacks is read below
	for _, entry := range now {
		if touched[entry.Path] == entry.Info {
			delete(touched, entry.Path)
		} else {
			touched[entry.Path] = entry.Info
		}
	}
	for _, name := range slices.Sorted(maps.Keys(touched)) {
		path := t.Workspace().Abs(name)
		before, wasText, existed := read(path)
		after, isText, exists := read(filepath.Join(try.copy.Tree(), name))
		if wasText && isText && before == after && existed == exists {
			continue
		}
		c := change{Change: protocol.Change{Path: path, Created: !existed}, name: name}
		c.showable = wasText && isText && !t.Gate.Hidden(path)
		if c.showable {
			c.Old, c.New = before, after
		}
		changes = append(changes, c)
	}
	return changes
}

// read follows no link, since one may lead to a secret. A file that is absent counts as empty text.
func read(path string) (text string, isText, exists bool) {
	entry, err := walk.Lstat(path)
	if err != nil || entry.Kind != walk.File {
		return "", errors.Is(err, fs.ErrNotExist), err == nil
	}
	raw, _, err := textfile.Read(path, textfile.MaxText)
	raw = textfile.Unmark(raw)
	return string(raw), err == nil && !textfile.IsBinary(raw), true
}

func (try *try) diff() string {
	var all strings.Builder
	for _, c := range try.changes {
		if c.showable && c.Old != c.New {
			all.WriteString(udiff.Unified("a/"+c.name, "b/"+c.name, c.Old, c.New))
		} else {
			all.WriteString(c.name + " was changed\n")
		}
	}
	return all.String()
}

func (try *try) shown() (changes []protocol.Change) {
	for _, c := range try.changes {
		if c.showable {
			changes = append(changes, c.Change)
		}
	}
	return changes
}

// merge brings a try's changes into the project, where undo covers them. It words that for the model.
func (c *contest) merge(ctx context.Context, t *agent.Turn, try *try) (string, error) {
	private := try.copy
	outcome, err := merge.Into(context.WithoutCancel(ctx), t, private, try.written, "") // half a merge is worse than a whole one
	try.copy, c.kept = nil, try
	if err != nil {
		return "", err
	}
	private.Remove()
	result := merge.Report(t, private.Label, outcome, true)
	if t.Session.Abilities().Dialogs && len(result.Changes) > 0 {
		t.Emit(protocol.Output{Changes: result.Changes})
	}
	return result.Text, nil
}

// take merges another try, once the user has undone the one that was kept.
func (c *contest) take(ctx context.Context, t *agent.Turn, try *try) (agent.Response, error) {
	if try.copy == nil {
		return agent.Response{}, fmt.Errorf("try %d has been merged already; `lathe redo` brings back what was undone", try.number)
	}
	if c.kept != nil && slices.ContainsFunc(c.kept.changes, stillStands) {
		undo := "lathe undo" // with no dialogs, /undo only lists the messages
		if t.Session.Abilities().Dialogs {
			undo = "/undo"
		}
		return agent.Response{}, fmt.Errorf("the changes of try %d are still in the project; take them back with `%s` first", c.kept.number, undo)
	}
	merged, err := c.merge(ctx, t, try)
	if err != nil {
		return agent.Response{}, err
	}
	t.Window.Sync()
	t.Window.Remind("The user has taken another agent's try at their request. " + merged)
	return agent.Response{Markdown: fmt.Sprintf("Took try %d.", try.number)}, nil
}

func stillStands(c change) bool {
	now, _, _ := read(c.Path)
	return c.showable && c.Old != c.New && now == c.New
}
