package lsp

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/uri"

	"lathe/internal/sys/filepath"
)

// Problem is one error in a file. Warnings and hints are left out.
type Problem struct {
	Path string
	// Line and Column count from 1. Text is that line, without the blanks around it.
	Line, Column int
	Text         string
	// Code is the server's name for the kind of error, if it has one.
	Code, Message string
	// Unconfigured says that the project has no settings for this file, so the server applied its own.
	Unconfigured bool
}

// Errors gives those of the files asked about, were the project's files as in texts. That must
// hold each of them, and may hold others. It need not match the disk, so the past can be checked too.
func (c *Client) Errors(ctx context.Context, texts map[string]string, asked []string) (map[string][]Problem, error) {
	var found map[string][]gjson.Result
	var err error
	c.questions++
	if !c.pulls.Load() {
		found, err = c.collect(ctx, texts, asked)
	}
	if c.pulls.Load() { // which a server may have offered only now
		found, err = c.pull(ctx, texts, asked)
	}
	if err != nil {
		return nil, err
	}
	problems := map[string][]Problem{}
	for _, path := range asked {
		problems[path] = slices.DeleteFunc(c.errorsAmong(found[path], path, texts[path]), c.mayBeForWantOfLibrary)
		if len(problems[path]) > 0 && c.isUnconfigured(ctx, path) {
			for i := range problems[path] {
				problems[path][i].Unconfigured = true
			}
		}
	}
	return problems, nil
}

// mayBeForWantOfLibrary reports whether an error cannot be believed. Without rust-src, rust-analyzer knows
// neither Some nor println!, and is right only about syntax, numbers of arguments and a struct's fields.
func (c *Client) mayBeForWantOfLibrary(p Problem) bool {
	const wrongArgumentCount, missingField, unknownField = "E0107", "E0063", "E0560"
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.noLibrary && !slices.Contains([]string{"syntax-error", wrongArgumentCount, missingField, unknownField}, p.Code)
}

func (c *Client) errorsAmong(diagnostics []gjson.Result, path, text string) (problems []Problem) {
	const errorSeverity = 1
	lines := strings.Split(text, "\n")
	for _, d := range diagnostics {
		if severity := d.Get("severity"); severity.Exists() && severity.Int() != errorSeverity {
			continue
		}
		line := min(max(int(d.Get("range.start.line").Int()), 0), len(lines)-1)
		problem := Problem{
			Path: path, Line: line + 1, Column: int(d.Get("range.start.character").Int()) + 1, Text: strings.TrimSpace(lines[line]),
			Code: d.Get("code").String(), Message: d.Get("message").Str,
		}
		repeats := func(other Problem) bool { return other.Line == problem.Line && other.Message == problem.Message }
		if !slices.ContainsFunc(problems, repeats) {
			problems = append(problems, problem)
		}
	}
	return problems
}

// forever is the time left of a wait that only news can end.
const forever = time.Hour

// pull asks about each file in turn.
func (c *Client) pull(ctx context.Context, texts map[string]string, asked []string) (map[string][]gjson.Result, error) {
	c.show(ctx, texts)
	found := map[string][]gjson.Result{}
	for len(asked) > 0 {
		err := c.await(ctx, func() time.Duration {
			if c.loading {
				return forever
			}
			return 0
		})
		if err != nil {
			return nil, err
		}
		answer, err := c.call(ctx, "textDocument/diagnostic", object{"textDocument": object{"uri": uri.File(asked[0])}})
		refusal, refused := errors.AsType[*jsonrpc2.Error](err)
		switch {
		case refused && isTransient(refusal.Code):
			time.Sleep(20 * time.Millisecond)
		case err != nil && !refused:
			return nil, err
		default: // a refusal is about this file alone, such as one that no build includes
			found[asked[0]] = answer.Get("items").Array()
			asked = asked[1:]
		}
	}
	return found, nil
}

func isTransient(code jsonrpc2.Code) bool {
	const requestCancelled, contentModified, serverCancelled = -32800, -32801, -32802
	return code == requestCancelled || code == contentModified || code == serverCancelled
}

// A server that pushes never says that it has finished. It is taken to have, once it has been quiet for a while.
const (
	// quietWithVersions is for when it has answered for this very text of each file, though a second part may follow.
	quietWithVersions = 150 * time.Millisecond
	// quietWithoutVersions is for when an answer may be about an earlier text.
	quietWithoutVersions = time.Second
	// quietWithGaps is for when it has said nothing of some file, as it may of one that its settings exclude.
	quietWithGaps = 5 * time.Second
	// quietWhileBusy is for when it says that it is at work, or has yet to answer its first question.
	quietWhileBusy = 15 * time.Second
)

// collect opens each file afresh, since that is the one thing that every server answers.
func (c *Client) collect(ctx context.Context, texts map[string]string, asked []string) (map[string][]gjson.Result, error) {
	c.show(ctx, nil)
	c.note(func() { clear(c.pushed) })
	c.show(ctx, texts)
	found := map[string][]gjson.Result{}
	err := c.await(ctx, func() time.Duration {
		if c.pulls.Load() {
			return 0
		}
		quiet := quietWithVersions
		for _, path := range asked {
			latest, answered := c.pushed[path]
			switch {
			case !answered || latest.version != 0 && latest.version != c.open[path].version:
				quiet = quietWithGaps
				continue
			case latest.version == 0 && c.numbersPushes:
				quiet = quietWithGaps // this only clears what it said before the file was closed
			case latest.version == 0:
				quiet = max(quiet, quietWithoutVersions)
			}
			found[path] = latest.diagnostics
		}
		if len(c.tasks) > 0 || c.questions == 1 && len(found) == 0 {
			quiet = quietWhileBusy
		}
		return quiet - time.Since(c.heard)
	})
	return found, err
}

// show makes these the open documents.
func (c *Client) show(ctx context.Context, texts map[string]string) {
	for _, path := range slices.Sorted(maps.Keys(texts)) {
		text := texts[path]
		was, isOpen := c.open[path]
		if isOpen && was.text == text {
			continue
		}
		c.version++
		c.open[path] = document{text, c.version}
		if isOpen {
			c.notify(ctx, "textDocument/didChange", object{
				"textDocument": object{"uri": uri.File(path), "version": c.version}, "contentChanges": []object{{"text": text}},
			})
		} else {
			c.notify(ctx, "textDocument/didOpen", object{
				"textDocument": object{"uri": uri.File(path), "version": c.version, "languageId": c.server.Languages[filepath.Ext(path)], "text": text},
			})
		}
	}
	for path := range c.open { // last, since a server may drop a project in which nothing is open
		if _, wanted := texts[path]; !wanted {
			c.close(ctx, path)
		}
	}
}

func (c *Client) close(ctx context.Context, path string) {
	if _, isOpen := c.open[path]; isOpen {
		delete(c.open, path)
		c.notify(ctx, "textDocument/didClose", object{"textDocument": object{"uri": uri.File(path)}})
	}
}
