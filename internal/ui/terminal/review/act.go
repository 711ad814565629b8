package review

import (
	"context"
	"errors"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"lathe/internal/protocol"
	"lathe/internal/ui/terminal/diff"
	"lathe/internal/ui/terminal/editor"
	"lathe/internal/ui/terminal/keymap"
)

func (b *Browser) act(action keymap.Action) {
	switch action {
	case "diff:dismiss":
		b.dismiss()
	case "diff:help":
		b.prompt = &prompt{done: func(bool) {}}
	case "diff:nextSource":
		b.chooseSet()
	case "diff:filter":
		b.askFilter()
	case "diff:redo":
		b.redo()
	case "diff:send":
		b.send()
	}
	if b.file == nil {
		return
	}
	switch action {
	case "diff:undoHunk":
		b.takeBackHunk()
	case "diff:undoFile":
		b.takeBackFile(false)
	case "diff:edit":
		b.edit()
	case "diff:select":
		b.toggleSelection()
	case "diff:comment":
		b.askComment()
	}
}

func (b *Browser) dismiss() {
	if b.anchor >= 0 && b.file != nil {
		b.anchor = -1
		return
	}
	b.close(false)
}

// answer gives a key to the prompt.
func (b *Browser) answer(key tea.Key, action keymap.Action) {
	p, name := b.prompt, keymap.Name(key)
	finish := func(accepted bool) {
		b.prompt = nil
		p.done(accepted)
	}
	choosing := b.Keys.Action(name, keymap.Select)
	switch {
	case name == "esc" || name == "ctrl+c":
		finish(false)
	case p.field != nil && name == "enter":
		finish(true)
	case p.field != nil:
		p.field.Press(key)
		p.edited()
	case p.options == nil:
		finish(name == "y")
	case choosing == "select:accept":
		finish(true)
	case choosing == "select:next" || action == "diff:nextLine":
		p.at = (p.at + 1) % len(p.options)
	case choosing == "select:previous" || action == "diff:previousLine":
		p.at = (p.at + len(p.options) - 1) % len(p.options)
	case action == "diff:dismiss":
		finish(false)
	}
}

func (b *Browser) chooseSet() {
	p := &prompt{title: "Which changes?", at: b.set}
	for _, set := range b.review.Sets {
		p.options = append(p.options, protocol.Option{Label: set.Label, Detail: set.Detail})
	}
	p.done = func(accepted bool) {
		if accepted {
			b.set = p.at
			b.filter = ""
			b.all = nil
			b.listed = nil
			b.at = 0
			b.opened = opened{}
			b.list(firstChange)
		}
	}
	b.prompt = p
}

func (b *Browser) askFilter() {
	field := &editor.Editor{}
	field.Set(b.filter)
	apply := func(filter string) {
		b.filter = filter
		b.at = 0
		b.narrow(firstChange)
	}
	b.prompt = &prompt{title: "Find a file:", field: field, edited: func() { apply(field.Text()) }, done: func(accepted bool) {
		if !accepted {
			apply("")
		}
	}}
}

// here is a landing on the first change at or after the cursor's place, for a file that is read again.
func (b *Browser) here() landing {
	place := b.place()
	return func(lines []diff.Line) int {
		for i, l := range lines {
			if l.IsChange() && l.Place >= place {
				return i
			}
		}
		return lastChange(lines)
	}
}

// place is the cursor's line in the new version.
func (b *Browser) place() int {
	if len(b.lines) == 0 {
		return 1
	}
	return b.lines[b.cursor].Place
}

func (b *Browser) takeBackHunk() {
	if len(b.lines) == 0 {
		b.news = "There is no hunk here." + b.suggest("diff:undoFile", "takes back the file")
		return
	}
	takeBack, hunk := b.TakeBack, b.lines[b.cursor].Hunk
	b.takeBack("Took back a hunk of "+b.file.name+".", func(ctx context.Context) error { return takeBack(ctx, hunk) })
}

func (b *Browser) takeBackFile(force bool) {
	f := b.file
	b.takeBack("Took back "+f.name+".", func(ctx context.Context) error { return f.TakeBack(ctx, force) })
}

func (b *Browser) takeBack(success string, do func(context.Context) error) {
	b.await(func(ctx context.Context) func() {
		err := do(ctx)
		return func() {
			if clash, isClash := errors.AsType[protocol.Clash](err); isClash {
				b.confirm(clash)
				return
			}
			b.fail(err)
			if err == nil {
				b.undone++
				b.news = success + b.suggest("diff:redo", "brings it back")
			}
			b.list(b.here())
		}
	})
}

func (b *Browser) confirm(clash protocol.Clash) {
	title := fmt.Sprintf("Take back all of %s, though %s? A copy is kept for redo. (y/n)", b.file.name, clash)
	b.prompt = &prompt{title: title, done: func(accepted bool) {
		if accepted {
			b.takeBackFile(true)
		}
	}}
}

func (b *Browser) redo() {
	if b.undone == 0 {
		b.news = "Nothing has been taken back here. `lathe redo` goes further."
		return
	}
	b.await(func(ctx context.Context) func() {
		err := b.review.Redo(ctx)
		return func() {
			b.fail(err)
			if err == nil {
				b.undone--
				b.news = "Brought it back."
			}
			b.list(b.here())
		}
	})
}

func (b *Browser) edit() {
	if b.file.Deleted {
		b.news = b.file.name + " was deleted."
		return
	}
	line, follow := b.place(), b.Place
	b.await(func(context.Context) func() {
		if follow != nil {
			line = follow(line)
		}
		return func() {
			b.waiting = nil
			b.Edit(b.file.Path, line, func(err error) {
				b.fail(err)
				b.list(b.here())
			})
		}
	})
}

// suggest words a hint for an action, unless it has no key.
func (b *Browser) suggest(action keymap.Action, does string) string {
	if key := b.Keys.Label(action); key != "" {
		return " " + key + " " + does + "."
	}
	return ""
}
