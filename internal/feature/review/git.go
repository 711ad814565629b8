package review

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"lathe/internal/guard/checkpoint"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/git"
)

// The modes that git records.
const (
	gitAbsent     = "000000"
	gitExecutable = "100755"
	gitLink       = "120000"
	gitSubmodule  = "160000"
)

// uncommitted lists how the work tree differs from the last commit, untracked files included.
func (r *reviewer) uncommitted(ctx context.Context) (files []protocol.ReviewedFile, err error) {
	root := r.Workspace().Root
	repository, found := git.Find(root)
	if !found {
		return nil, errors.New("/diff compares with the last commit, and this project is not a git repository")
	}
	if !r.Settings.Config().GitMayRead() {
		return nil, errors.New("git's settings in this project name programs that /diff would run; see them with `lathe trust`")
	}
	status, err := git.Query(ctx, root, r.environ(), "status", "--porcelain=v2", "-z", "--untracked-files=all", "--no-renames", "--", ".")
	if err != nil {
		return nil, fmt.Errorf("git status: %w", err)
	}
	for entry := range strings.SplitSeq(status, "\x00") {
		name, committedMode := parseStatus(entry)
		if name == "" {
			continue
		}
		if f := r.againstHead(repository.Top, name, committedMode); !f.Created || !f.Deleted {
			files = append(files, f.reviewed())
		}
	}
	// After `git rm --cached` a file is listed twice, and the first entry is the one that knows the commit.
	slices.SortStableFunc(files, func(a, b protocol.ReviewedFile) int { return strings.Compare(a.Path, b.Path) })
	files = slices.CompactFunc(files, func(a, b protocol.ReviewedFile) bool { return a.Path == b.Path })
	return editedFirst(r.Workspace(), files, func(f protocol.ReviewedFile) string { return f.Path }), nil
}

// parseStatus reads one entry of git's second porcelain format. It gives no name for a header.
func parseStatus(entry string) (name, committedMode string) {
	switch kind, rest, _ := strings.Cut(entry, " "); kind {
	case "1": // XY sub mH mI mW hH hI path
		fields := strings.SplitN(rest, " ", 8)
		return fields[7], fields[2]
	case "u": // XY sub m1 m2 m3 mW h1 h2 h3 path, where 2 is the commit's side
		fields := strings.SplitN(rest, " ", 10)
		return fields[9], fields[3]
	case "?":
		return rest, gitAbsent
	}
	return "", ""
}

func (r *reviewer) againstHead(top, name, committedMode string) *file {
	f := &file{reviewer: r, caution: "it may hold your own work", isLink: committedMode == gitLink, newMode: 0o644}
	f.Path = filepath.Join(top, name)
	f.Created = committedMode == gitAbsent
	info, err := os.Lstat(f.Path)
	f.Deleted = err != nil
	if !f.Deleted {
		f.isLink = f.isLink || info.Mode()&fs.ModeSymlink != 0
	}
	if !f.Deleted && info.Mode().IsRegular() {
		f.newMode = info.Mode().Perm()
	}
	f.oldMode = modeInCommit(committedMode, f.newMode)

	f.sides = func(ctx context.Context) (sides checkpoint.Sides, err error) {
		if committedMode == gitSubmodule {
			return sides, errors.New("it is a submodule")
		}
		if strings.HasSuffix(name, "/") { // git lists the files of any other folder
			return sides, errors.New("it is a repository of its own")
		}
		if sides.New, err = onDisk(f.Path); err != nil || f.Created {
			return sides, err
		}
		committed, err := git.Query(ctx, top, r.environ(), "cat-file", "--filters", "HEAD:"+name) // with the line endings of a checkout
		if err != nil {
			return sides, fmt.Errorf("git cat-file: %w", err)
		}
		sides.Old = []byte(committed)
		return sides, nil
	}
	f.reduce = func(ctx context.Context, edit checkpoint.Edit, _ checkpoint.Sides) (*checkpoint.Plan, error) {
		return r.store().Rewrite(ctx, r.Log.ID(), edit)
	}
	f.restore = func(ctx context.Context) (*checkpoint.Plan, error) {
		sides, err := f.sides(ctx)
		if err != nil {
			return nil, err
		}
		return f.reduce(ctx, checkpoint.Edit{Path: f.Path, Was: sides.New, Content: sides.Old, Mode: f.oldMode, Delete: f.Created}, sides)
	}
	return f
}

// modeInCommit changes no more of a file's mode than git records.
func modeInCommit(committed string, now fs.FileMode) fs.FileMode {
	const owner, everyone, readers = 0o100, 0o111, 0o444
	switch {
	case committed == gitLink:
		return fs.ModeSymlink
	case committed != gitExecutable:
		return now &^ everyone
	case now&owner == 0:
		return now | now&readers>>2
	}
	return now
}
