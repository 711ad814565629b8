package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/conversation"
	"lathe/internal/guard/checkpoint"
	"lathe/internal/protocol"
	"lathe/internal/sys/git"
	"lathe/internal/sys/textfile"
)

// changeSets lists the last turn, the conversation and the work tree, and then each other turn, newest first.
func (r *reviewer) changeSets(ctx context.Context) (sets []protocol.ChangeSet, err error) {
	history, err := r.store().History(ctx)
	if err != nil {
		return nil, err
	}
	story := r.readStory()
	if turns := r.turnSets(history.Origins(story.owns), story); len(turns) > 0 {
		r.unread.Store(history)
		turns[0].Label = "Last turn"
		sets = slices.Insert(turns, 1, r.recorded("Whole conversation", "", story.owns))
	}
	if _, inRepository := git.Find(r.Workspace().Root); inRepository {
		sets = slices.Insert(sets, min(len(sets), 2), protocol.ChangeSet{Label: "Not committed", Detail: "whoever changed it", Files: r.uncommitted})
	}
	return sets, nil
}

// turnSets gives each turn that changed files, newest first, followed by its sub-agents that did.
func (r *reviewer) turnSets(origins []checkpoint.Origin, story story) (sets []protocol.ChangeSet) {
	var tasks map[string]string
	listed := map[[2]string]bool{}
	for _, origin := range slices.Backward(origins) {
		if !listed[[2]string{origin.ID}] {
			label, message := "A command's turn", story.messages[origin.ID]
			if message.number > 0 {
				label = fmt.Sprint("Turn ", message.number)
			}
			sets = append(sets, r.recorded(label, message.text, func(o checkpoint.Origin) bool { return story.owns(o) && o.ID == origin.ID }))
			listed[[2]string{origin.ID}] = true
		}
		if !listed[[2]string{origin.ID, origin.Agent}] {
			if tasks == nil {
				tasks = r.readTasks(origins)
			}
			sets = append(sets, r.recorded("Sub-agent", tasks[origin.Agent], func(o checkpoint.Origin) bool { return o.Turn == origin.Turn && o.Agent == origin.Agent }))
			listed[[2]string{origin.ID, origin.Agent}] = true
		}
	}
	return sets
}

// recorded is the changes that checkpoints have of some calls.
func (r *reviewer) recorded(label, detail string, selection checkpoint.Selection) protocol.ChangeSet {
	list := func(ctx context.Context) (files []protocol.ReviewedFile, err error) {
		history := r.unread.Swap(nil)
		if history == nil {
			history, err = r.store().History(ctx)
		}
		if err != nil {
			return nil, err
		}
		for _, d := range editedFirst(r.Workspace(), history.Diffs(selection), func(d checkpoint.Diff) string { return d.Path }) {
			f := &file{
				reviewer: r, ChangedFile: protocol.ChangedFile{Path: d.Path, Created: d.Created, Deleted: d.Deleted},
				isLink: d.IsLink, oldMode: d.OldMode, newMode: d.NewMode, reduce: d.Reduce,
				sides: func(context.Context) (checkpoint.Sides, error) { return d.Sides() },
				restore: func(ctx context.Context) (*checkpoint.Plan, error) {
					return r.store().UndoWithin(ctx, selection, d.Path)
				},
			}
			files = append(files, f.reviewed())
		}
		return files, nil
	}
	return protocol.ChangeSet{Label: label, Detail: r.Gate.Mask(detail), Files: list}
}

// story is the user's messages in a conversation, by the ids of their turns.
type story struct {
	conversation string
	messages     map[string]message
}

type message struct {
	number int
	text   string
}

// owns reports whether a change is this conversation's, or was made before it branched from another.
func (s story) owns(o checkpoint.Origin) bool {
	return o.Conversation == s.conversation || s.messages[o.ID].number > 0
}

// readStory includes the turns that a rewind took out of the conversation, since their files may have stayed.
func (r *reviewer) readStory() story {
	s := story{r.Log.ID(), map[string]message{}}
	r.eachRecord(0, func(record *conversation.Record) {
		if input := record.User; input != nil && !input.Steers {
			const mostBytes = 200
			s.messages[input.ID] = message{len(s.messages) + 1, strings.Join(strings.Fields(textfile.Head(input.Shown(), mostBytes)), " ")}
		}
	}, "user")
	return s
}

// readTasks gives the title of each call that started a sub-agent among the origins.
func (r *reviewer) readTasks(origins []checkpoint.Origin) map[string]string {
	tasks := map[string]string{}
	for _, origin := range origins {
		tasks[origin.Agent] = ""
	}
	r.eachRecord(0, func(record *conversation.Record) {
		for _, block := range cmp.Or(record.Assistant, &conversation.Answer{}).Message.Blocks {
			if _, wanted := tasks[block.ID]; wanted && block.ID != "" {
				tasks[block.ID] = agent.Started(block, r.Tool(block.Name)).Title
			}
		}
	}, "assistant")
	return tasks
}

// eachRecord visits the log's records of some kinds. A conversation with no message has no log yet.
func (r *reviewer) eachRecord(from int64, visit func(*conversation.Record), kinds ...string) {
	reader, err := conversation.Read(r.Log.Path())
	if err != nil {
		return
	}
	defer reader.Close()
	for _, record := range reader.RecordsFrom(from, kinds...) {
		visit(record)
	}
}
