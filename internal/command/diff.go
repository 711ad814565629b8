package command

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/protocol"
	"lathe/internal/sys/git"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
)

// Past these limits /diff names a file without showing it.
const (
	mostDiffFiles = 100
	mostDiffBytes = 256 << 10
)

// diff shows all that is not committed, whoever changed it.
func (c *commands) diff(ctx context.Context, _ string) (response agent.Response, err error) {
	ws := c.agent.Workspace()
	repository, found := git.Find(ws.Root)
	if !found {
		return response, errors.New("/diff compares with the last commit, and this project is not a git repository")
	}
	if !c.agent.Settings.Config().GitMayRead() {
		return response, errors.New("git's settings in this project name programs that /diff would run; see them with `lathe trust`")
	}
	status, err := git.Query(ctx, ws.Root, c.Environ(), "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--", ".")
	if err != nil {
		return response, fmt.Errorf("git status: %w", err)
	}
	if status == "" {
		return agent.Response{Markdown: "Nothing has changed since the last commit."}, nil
	}
	entries := strings.Split(strings.TrimSuffix(status, "\x00"), "\x00")
	response.Markdown = wording.Count(len(entries), "file") + " changed since the last commit."
	if len(entries) > mostDiffFiles {
		response.Markdown += fmt.Sprintf(" These are the first %d.", mostDiffFiles)
		entries = entries[:mostDiffFiles]
	}
	var unshown []string
	for _, entry := range entries {
		name := entry[len("XY "):]
		if change, err := c.uncommitted(ctx, repository.Top, name, entry[0] == '?' || entry[0] == 'A' || entry[1] == 'A'); err == nil {
			response.Changes = append(response.Changes, change)
		} else {
			unshown = append(unshown, ws.Rel(change.Path)+": "+err.Error())
		}
	}
	if len(unshown) > 0 {
		response.Markdown += " Not shown:\n\n" + wording.Verbatim(strings.Join(unshown, "\n"))
	}
	return response, nil
}

func (c *commands) uncommitted(ctx context.Context, top, name string, isNew bool) (change protocol.Change, err error) {
	change = protocol.Change{Path: filepath.Join(top, name), Created: isNew}
	if c.agent.Gate.Hidden(change.Path) {
		return change, errors.New("it is kept secret")
	}
	if target, err := os.Readlink(change.Path); err == nil {
		return change, fmt.Errorf("a link to %s", target)
	}
	now, _, err := textfile.Read(change.Path, mostDiffBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return change, err
	}
	var committed string
	if !isNew { // --filters gives it the line endings that a checkout would
		if committed, err = git.Query(ctx, top, c.Environ(), "cat-file", "--filters", "HEAD:"+name); err != nil {
			return change, fmt.Errorf("git cat-file: %w", err)
		}
	}
	encoding := c.agent.Workspace().Encodings.Of(change.Path)
	before, errBefore := encoding.Text([]byte(committed))
	after, errAfter := encoding.Text(now)
	if len(before) > mostDiffBytes || errBefore != nil || errAfter != nil {
		return change, errors.New("binary or too large")
	}
	change.Old, change.New = string(before), string(after)
	return change, nil
}
