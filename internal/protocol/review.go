package protocol

import (
	"context"

	"lathe/internal/sys/linediff"
)

// Review offers changes for the user to browse and take back. Its functions may be
// slow, and may be called from any goroutine for as long as the conversation is open.
type Review struct {
	isEvent
	// Sets are the ways to choose changes. The first is the one to show.
	Sets []ChangeSet
	// Redo brings back what was last taken back.
	Redo func(context.Context) error
}

// ChangeSet is the changes of a turn, an agent, the conversation or the work tree.
type ChangeSet struct {
	Label, Detail string
	// Files lists them as they are now, sorted by path and not yet counted.
	Files func(context.Context) ([]ReviewedFile, error)
}

// ReviewedFile is one file of a ChangeSet.
type ReviewedFile struct {
	ChangedFile
	// Count gives ChangedFile with its counts, if it can have any.
	Count func(context.Context) ChangedFile
	Open  func(context.Context) FileDiff
	// TakeBack restores the whole file. Unless forced, it fails with a Clash where that would lose other work.
	TakeBack func(ctx context.Context, force bool) error
}

// FileDiff is a file's two versions, with secrets masked.
type FileDiff struct {
	// Old and New are lines, with their endings. They are empty if it cannot be shown.
	Old, New []string
	Hunks    []linediff.Hunk
	// Notes say why not, or what else has changed.
	Notes []string
	// TakeBack restores one of Hunks, by its index.
	TakeBack func(ctx context.Context, hunk int) error
	// Place gives the line that a line of New has moved to since. Both count from 1.
	Place func(line int) int
}

// Clash is an error that says what a forced TakeBack would overwrite.
type Clash string

func (c Clash) Error() string { return string(c) }
