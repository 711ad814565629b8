package app

import (
	"context"
	"errors"

	"lathe/internal/agent"
	"lathe/internal/config"
	"lathe/internal/conversation"
	"lathe/internal/extend/hook"
	"lathe/internal/extend/skill"
	"lathe/internal/feature/mcp"
	"lathe/internal/protocol"
)

// Spec is all that flags and a front end say about a session. Only Config is required.
type Spec struct {
	Config       *config.Config
	FrontEnd     protocol.Abilities
	Conversation Conversation
	// Version is lathe's, for servers.
	Version string
	// Notices are shown once the front end is listening.
	Notices []string

	Model, Effort string
	// FallbackModel finishes a turn in which Model is overloaded.
	FallbackModel string
	// SystemPrompt, if not nil, replaces lathe's own.
	SystemPrompt *string
	AppendPrompt string
	// NoInstructions leaves out instruction files and memory.
	NoInstructions bool
	// Schema, if set, is the JSON Schema that each turn's answer must fit.
	Schema    string
	MaxTurns  int
	MaxBudget float64
	// Until, if set, is a command that must pass. AcceptTestChanges lets it do so with tests that were changed.
	Until             string
	AcceptTestChanges bool
	// BestOf, if set, has the model of each try at the first message. An empty name means Model.
	BestOf []string

	// Mode is the one to start in. MayBypass offers bypassPermissions without starting in it.
	Mode      protocol.Mode
	MayBypass bool
	// Allow and Deny are the values of the flags, each of which may hold several rules.
	Allow, Deny []string
	AddDirs     []string
	// Tools, if not nil, are the only built-in tools, and Skills the only skills for the model.
	Tools, Skills []string

	// Hooks, Servers and Agents join those of the settings and of files.
	Hooks   []hook.Hook
	Servers []mcp.Config
	Agents  []*skill.Agent
	// OnlyTheseServers leaves out the others.
	OnlyTheseServers bool
	// Agent, if set, names the definition for the main agent.
	Agent string
	// Buffers, if set, is an editor's unsaved text.
	Buffers Buffers
	// Features come after lathe's own.
	Features []agent.Feature
}

// Buffers is an editor's view of files.
type Buffers interface {
	Read(ctx context.Context, path string) (text string, ok bool)
	Saved(ctx context.Context, path, text string)
}

// Conversation says which one to open. The zero value is a new one.
type Conversation struct {
	// Resume opens a stored one: that with the id or title in Name, or else the latest.
	Resume bool
	Name   string
	// At, if set, is the message to go on from.
	At string
	// Fork goes on in a copy. NewID, if set, is the id of that or of a new conversation.
	Fork  bool
	NewID string
	Title string
	// Forget deletes each conversation when it is closed.
	Forget bool
}

func (c Conversation) open(store conversation.Store, mask func(string) string, warn func(string)) (*conversation.Log, error) {
	log, err := c.find(store, mask, warn)
	if err != nil {
		return nil, err
	}
	if c.At != "" {
		if err := log.ResumeAt(c.At); err != nil {
			return nil, errors.Join(err, log.Close())
		}
	}
	if c.Title != "" {
		log.Append(conversation.Record{Title: c.Title})
	}
	return log, nil
}

func (c Conversation) find(store conversation.Store, mask func(string) string, warn func(string)) (*conversation.Log, error) {
	if !c.Resume {
		return store.Create(c.NewID)
	}
	path, err := store.FindResumable(c.Name)
	if err != nil {
		return nil, err
	}
	log, notices, err := store.Resume(path, c.Fork || c.Forget, c.NewID, mask) // forgetting must not take the original with it
	for _, notice := range notices {
		warn(notice)
	}
	return log, err
}
