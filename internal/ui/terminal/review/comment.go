package review

import (
	"fmt"
	"slices"
	"strings"

	"lathe/internal/sys/textfile"
	"lathe/internal/ui/terminal/diff"
	"lathe/internal/ui/terminal/editor"
)

// comment is the user's words on some lines of a file, or on all of it.
type comment struct {
	name, words string
	quoted      []diff.Line
	// under is the index of the line that it shows below, while its file is open. It is -1 if that line has gone.
	under int
}

func (b *Browser) toggleSelection() {
	if b.anchor < 0 && len(b.lines) > 0 {
		b.anchor = b.cursor
	} else {
		b.anchor = -1
	}
}

// selection gives the indexes of its first and last line.
func (b *Browser) selection() (from, to int) {
	if b.anchor < 0 {
		return b.cursor, b.cursor
	}
	return min(b.anchor, b.cursor), max(b.anchor, b.cursor)
}

func (b *Browser) commentsUnder(line int) (found []*comment) {
	for _, c := range b.comments {
		if c.name == b.file.name && c.under == line {
			found = append(found, c)
		}
	}
	return found
}

func (b *Browser) askComment() {
	from, to := b.selection()
	c := &comment{name: b.file.name, under: to}
	if existing := b.commentsUnder(to); len(existing) > 0 && b.anchor < 0 {
		c = existing[0]
	} else if len(b.lines) > 0 {
		c.quoted = slices.DeleteFunc(slices.Clone(b.lines[from:to+1]), func(l diff.Line) bool { return l.Sign == 0 })
	}
	field := &editor.Editor{}
	field.Set(c.words)
	b.prompt = &prompt{title: "On " + c.where() + ":", field: field, edited: func() {}, done: func(accepted bool) {
		if !accepted {
			return
		}
		words, _ := field.Message()
		c.words = strings.TrimSpace(words)
		b.anchor = -1
		if !slices.Contains(b.comments, c) {
			b.comments = append(b.comments, c)
		}
		b.comments = slices.DeleteFunc(b.comments, func(c *comment) bool { return c.words == "" })
	}}
}

// placeComments finds each comment's last line again in the open file, where it may have moved.
func (b *Browser) placeComments() {
	for _, c := range b.comments {
		if c.name != b.file.name || len(c.quoted) == 0 {
			continue
		}
		last := c.quoted[len(c.quoted)-1]
		distance := func(i int) int { return max(b.lines[i].Place-last.Place, last.Place-b.lines[i].Place) }
		c.under = -1
		for i, l := range b.lines {
			if l.Sign == last.Sign && l.Text == last.Text && (c.under < 0 || distance(i) < distance(c.under)) {
				c.under = i
			}
		}
		if c.under >= 0 {
			moved := b.lines[c.under].Place - last.Place
			for i := range c.quoted {
				c.quoted[i].Place += moved
			}
		}
	}
}

// where is "a.go", "a.go:3" or "a.go:3-5".
func (c *comment) where() string {
	if len(c.quoted) == 0 {
		return c.name
	}
	from, to := c.quoted[0].Place, c.quoted[len(c.quoted)-1].Place
	if from == to {
		return fmt.Sprintf("%s:%d", c.name, from)
	}
	return fmt.Sprintf("%s:%d-%d", c.name, from, to)
}

// message words all the comments for the model.
func (b *Browser) message() string {
	if len(b.comments) == 0 {
		return ""
	}
	parts := []string{"My comments on the changes:"}
	for _, c := range b.comments {
		var quote strings.Builder
		for _, l := range c.quoted {
			quote.WriteString(string(l.Sign) + l.Text + "\n")
		}
		part := c.where() + "\n"
		if quote.Len() > 0 {
			part += strings.Replace(textfile.Fenced(quote.String()), "\n", "diff\n", 1) + "\n"
		}
		parts = append(parts, part+c.words)
	}
	return strings.Join(parts, "\n\n")
}

func (b *Browser) send() {
	if len(b.comments) == 0 {
		b.news = "There is no comment to send." + b.suggest("diff:comment", "adds one")
		return
	}
	b.close(true)
}
