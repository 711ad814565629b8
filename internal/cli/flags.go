package cli

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"lathe/internal/config"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// sessionFlags are Claude Code's flags for a conversation.
type sessionFlags struct {
	sdkFlags

	print, verbose, partial, replay bool
	outputFormat, inputFormat       string

	continueLast, fork, forget bool
	resume, sessionID, name    string

	effort, fallbackModel          string
	systemPrompt, systemPromptFile string
	appendTexts, appendFiles       []string

	mode                            string
	bypass, mayBypass               bool
	allowed, denied, tools, addDirs []string

	mcpConfigs    []string
	strictMCP     bool
	agents, agent string
	worktree      string

	until, bestOf     string
	acceptTestChanges bool

	maxTurns  int
	maxBudget float64

	// root, if set, is the project in place of the current folder. HostSettings stands in for --settings.
	root, hostSettings string
	// hostPlugins join those of --plugin-dir.
	hostPlugins []config.PluginDir
}

// pick is the value of a --resume that names no conversation.
const pick = "?"

// addSettingsFlags adds the flags that choose which settings apply. Every command takes them.
func addSettingsFlags(flags *pflag.FlagSet) {
	flags.String("settings", "", "more settings, as a `file or JSON`")
	flags.String("setting-sources", "", "read only these `sources`: user, project, local")
	flags.StringArray("plugin-dir", nil, "use the plugin in this `folder` or zip file, or each one in a folder, for this run")
	flags.Bool("trust", false, "trust this project's configuration for this run")
	flags.Bool("bare", false, "load no instructions, memory or extensions that were not asked for")
	flags.String("model", "", "the model's `name`: an id; sonnet, opus, haiku or fable; ollama/NAME, openai/NAME, or a profile")
}

func (f *sessionFlags) add(flags *pflag.FlagSet) {
	flags.BoolVarP(&f.print, "print", "p", false, "work the prompt through without a terminal, and print the result")
	flags.StringVar(&f.outputFormat, "output-format", "text", "the `format` of the result: text, json or stream-json")
	flags.StringVar(&f.inputFormat, "input-format", "text", "the `format` of stdin: text or stream-json")
	flags.BoolVar(&f.verbose, "verbose", false, "show every call with its arguments and result")
	flags.BoolVar(&f.partial, "include-partial-messages", false, "add each streamed delta to stream-json")
	flags.BoolVar(&f.replay, "replay-user-messages", false, "echo the user's messages in stream-json")

	flags.BoolVarP(&f.continueLast, "continue", "c", false, "go on with this project's latest conversation")
	flags.StringVarP(&f.resume, "resume", "r", "", "go on with the conversation with this `id or title`")
	flags.Lookup("resume").NoOptDefVal = pick
	flags.BoolVar(&f.fork, "fork-session", false, "with --continue or --resume, go on in a copy")
	flags.StringVar(&f.sessionID, "session-id", "", "the `UUID` for a new conversation")
	flags.StringVarP(&f.name, "name", "n", "", "the conversation's `title`")
	flags.StringVarP(&f.worktree, "worktree", "w", "", "work in the git worktree with this `name`, making it if need be")
	flags.Lookup("worktree").NoOptDefVal = pick
	flags.BoolVar(&f.forget, "no-session-persistence", false, "delete the conversation when it ends")

	flags.StringVar(&f.fallbackModel, "fallback-model", "", "the `model` that takes over when the first is overloaded")
	flags.StringVar(&f.effort, "effort", "", "the `level` of thinking: low, medium, high, xhigh or max")
	flags.StringVar(&f.systemPrompt, "system-prompt", "", "`text` to use instead of lathe's system prompt")
	flags.StringVar(&f.systemPromptFile, "system-prompt-file", "", "the same, from a `file`")
	flags.StringArrayVar(&f.appendTexts, "append-system-prompt", nil, "`text` to add to the system prompt")
	flags.StringArrayVar(&f.appendFiles, "append-system-prompt-file", nil, "the same, from a `file`")

	f.addAccess(flags)

	flags.StringVar(&f.until, "until", "", "keep working until this `command` passes")
	flags.BoolVar(&f.acceptTestChanges, "accept-test-changes", false, "count a goal as met even if existing tests were changed")
	flags.StringVar(&f.bestOf, "best-of", "", "make `n` tries in private copies, or one for each model in a list, and keep the best")
	flags.IntVar(&f.maxTurns, "max-turns", 0, "stop after `n` replies from the model")
	flags.Float64Var(&f.maxBudget, "max-budget-usd", 0, "stop once this many `dollars` are spent")
	f.sdkFlags.add(flags)
}

// addAccess adds the flags that say what may run.
func (f *sessionFlags) addAccess(flags *pflag.FlagSet) {
	flags.StringVar(&f.mode, "permission-mode", "", "the `mode`: default, acceptEdits, plan, auto, dontAsk or bypassPermissions")
	flags.BoolVar(&f.bypass, "dangerously-skip-permissions", false, "the same as --permission-mode bypassPermissions")
	flags.BoolVar(&f.mayBypass, "allow-dangerously-skip-permissions", false, "offer that mode without starting in it")
	flags.StringArrayVar(&f.allowed, "allowedTools", nil, "`rules` for calls that run unasked, such as \"Bash(go test *)\" Edit")
	flags.StringArrayVar(&f.denied, "disallowedTools", nil, "`rules` for calls that never run")
	flags.StringArrayVar(&f.tools, "tools", nil, "offer only the built-in tools with these `names`; \"\" for none")
	flags.StringArrayVar(&f.addDirs, "add-dir", nil, "more `folders` to work in")

	flags.StringArrayVar(&f.mcpConfigs, "mcp-config", nil, "more MCP servers, as `files or JSON`")
	flags.BoolVar(&f.strictMCP, "strict-mcp-config", false, "use no MCP servers but those")
	flags.StringVar(&f.agents, "agents", "", "more types of sub-agent, as `JSON`")
	flags.StringVar(&f.agent, "agent", "", "give the main agent the definition with this `name`")
}

// spellings lets the two camel-case flags be written in kebab case too.
func spellings(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	if prefix, ok := strings.CutSuffix(name, "allowed-tools"); ok {
		name = prefix + "allowedTools"
	}
	return pflag.NormalizedName(name)
}

// spread rewrites the forms of Claude Code's that cobra lacks: a list flag with
// several values, an optional value after a space, and a prompt that happens to
// be a command's name, as in `lathe -p undo`.
func spread(root *cobra.Command, args []string) (flags []string) {
	isValue := func(i int) bool { return i < len(args) && !strings.HasPrefix(args[i], "-") }
	var prompt []string
	conversing := false // a flag has been seen that only a conversation takes
	for i := 0; i < len(args); i++ {
		var flag *pflag.Flag
		switch arg := args[i]; {
		case arg == "--":
			return slices.Concat(flags, args[i:i+1], prompt, args[i+1:])
		case isValue(i) && !conversing && prompt == nil && isCommand(root, args[i:]):
			return append(flags, args[i:]...)
		case isValue(i), strings.ContainsAny(strings.SplitN(arg, "=", 2)[0], " \n"):
			prompt = append(prompt, arg)
			continue
		case strings.HasPrefix(arg, "--"):
			flag = root.Flag(arg[2:])
		case len(arg) == 2:
			flag = root.Flags().ShorthandLookup(arg[1:])
		}
		name, _, _ := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		conversing = conversing || root.PersistentFlags().Lookup(name) == nil && name != "help" && name != "h"
		if flag == nil || flag.Value.Type() == "bool" || i+1 == len(args) || flag.NoOptDefVal != "" && !isValue(i+1) {
			flags = append(flags, args[i])
			continue
		}
		for more := true; more; more = flag.Value.Type() == "stringArray" && isValue(i+1) && continues(flag.Name, args[i+1]) {
			i++
			flags = append(flags, "--"+flag.Name+"="+args[i])
		}
	}
	if prompt == nil {
		return append([]string{}, flags...) // cobra reads os.Args if it is given nil
	}
	return slices.Concat(flags, []string{"--"}, prompt)
}

func isCommand(root *cobra.Command, args []string) bool {
	if len(args) > 1 && (args[1] == "-p" || args[1] == "--print") {
		return false
	}
	return slices.Contains([]string{"help", "completion", cobra.ShellCompRequestCmd, cobra.ShellCompNoDescRequestCmd}, args[0]) ||
		slices.ContainsFunc(root.Commands(), func(c *cobra.Command) bool { return c.Name() == args[0] || c.HasAlias(args[0]) })
}

// continues reports whether a word can be one more value of a list flag. One
// that cannot is the prompt, which may therefore follow such a flag.
func continues(flag, word string) bool {
	switch flag {
	case "add-dir":
		info, err := os.Stat(word)
		return err == nil && info.IsDir()
	case "plugin-dir", "plugin-dir-no-mcp":
		return false
	case "mcp-config":
		return strings.HasPrefix(word, "{") || strings.HasSuffix(word, ".json") && !strings.Contains(word, " ")
	default:
		return regexp.MustCompile(`(?s)^(?:(?:[A-Z][a-z]\w*|LS|mcp__[^\s,(]+)(?:\(.*\))?(?:[, ]+|$))+$`).MatchString(word)
	}
}
