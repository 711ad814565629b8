package cmdline

import (
	"runtime"
	"slices"
	"strings"
)

// Like OnlyLooks, what is here judges intent, and no protection rests on it.
// A wrong no costs a failed attempt in the sandbox, and a wrong yes costs a question.

// Program gives the tool that a command runs and its operands, seeing through "python -m pip" and a version in its name.
func (c *Command) Program() (name string, operands []string) {
	if len(c.Args) == 0 {
		return "", nil
	}
	name = strings.TrimRight(c.Name(), "0123456789.")
	args := c.Texts()[1:]
	if at := slices.Index(args, "-m"); name == "python" && at >= 0 && at+1 < len(args) {
		name, args = args[at+1], args[at+2:]
	}
	_, operands = split(args, "")
	return name, operands
}

// Each row is a program, and the subcommands that count. With none, all do.
var (
	signsIn = [...]string{
		"gh glab ssh scp sftp ssh-add ssh-copy-id aws az gcloud gsutil bq doctl flyctl fly heroku vercel netlify op vault:",
		"kubectl oc: get describe apply create delete logs exec port-forward rollout scale patch edit top config cp run",
		"helm: install upgrade uninstall list status rollback", "terraform tofu pulumi cdk: plan apply destroy import refresh up preview deploy",
		"wrangler firebase serverless sam: deploy login", "npm pnpm yarn: login whoami",
	}
	publishes = [...]string{
		"npm pnpm yarn bun cargo uv poetry pdm hatch deno: publish unpublish deprecate yank", "twine: upload", "gem: push",
		"mvn mvnw: deploy release:perform", "gradle gradlew: publish publishPlugins",
	}
	usesSocket      = [...]string{"docker docker-compose podman nerdctl systemctl xdg-open:"}
	installsOutside = [...]string{
		"sudo doas:", "apt apt-get dnf yum apk brew: install add update upgrade remove", "go cargo pipx gem: install", "rustup: install add update",
	}
)

// listed looks at the first few operands, since an option's value may come before the subcommand.
func listed(rows []string, program string, operands []string) bool {
	return slices.ContainsFunc(rows, func(row string) bool {
		programs, subcommands, _ := strings.Cut(row, ":")
		counts := func(operand string) bool { return among(operand, subcommands) }
		return among(program, programs) && (subcommands == "" || slices.ContainsFunc(operands[:min(len(operands), 3)], counts))
	})
}

// Needs completes "it needs" with what a command cannot have in the sandbox, or is "".
func (c *Command) Needs() string {
	program, operands := c.Program()
	if program == "" || len(c.Spellings) == 0 || c.OnlyLooks() { // with no spelling, it is only a word that might be a command
		return ""
	}
	options, _ := split(c.Texts()[1:], "")
	git, isGit := c.Git()
	switch {
	case runtime.GOOS == "darwin" && c.needsOnMac() != "":
		return c.needsOnMac()
	case listed(publishes[:], program, operands) && !slices.Contains(options, "--dry-run"):
		return "your credentials to publish"
	case listed(signsIn[:], program, operands), isGit && git.signsIn(), program == "rsync" && slices.ContainsFunc(operands, isRemote):
		return "your credentials"
	case listed(usesSocket[:], program, operands):
		return "a service on your machine"
	case listed(installsOutside[:], program, operands), among(program, "npm pnpm yarn bun") && c.Installs() && Has(options, "-g --global"):
		return "to change your system"
	case isGit && git.configuresBeyondSandbox():
		return "to change git's settings"
	}
	return ""
}

// Installs reports whether a command is a package manager that is told to install something.
func (c *Command) Installs() bool {
	const managers = "npm pnpm yarn bun pip pipx uv poetry gem bundle cargo go composer apt apt-get dnf yum apk brew conda"
	program, operands := c.Program()
	return listed([]string{managers + ": install add i ci sync"}, program, operands) && (len(operands) == 0 || operands[0] != "run")
}

// signsIn is true of a named remote too: nothing here can tell whether that is public.
func (g Git) signsIn() bool {
	operands := g.Operands()
	switch g.Subcommand {
	case "clone":
		return slices.ContainsFunc(operands, isRemote)
	case "push", "pull", "fetch", "ls-remote":
		return len(operands) == 0 || operands[0] != "."
	}
	return listed([]string{"remote: update prune show", "submodule: update", "lfs: push pull fetch"}, g.Subcommand, operands)
}

// configuresBeyondSandbox is true of what would seem to work there, and then be undone in part or whole.
func (g Git) configuresBeyondSandbox() bool {
	options, operands := split(g.Args, "")
	if g.Subcommand != "config" {
		return listed([]string{"sparse-checkout: init set add disable"}, g.Subcommand, operands)
	}
	reads := Has(options, "--get --get-all --get-regexp --get-urlmatch") || slices.Contains(operands, "get")
	writes := len(operands) > 1 && !reads || Has(options, "--unset --unset-all --remove-section -e --edit")
	return writes && Has(options, "--global --system")
}

// isRemote knows "host:path" and "ssh://host/path".
func isRemote(operand string) bool {
	host, rest, found := strings.Cut(operand, ":")
	return found && !strings.Contains(host, "/") && (host == "ssh" || !strings.HasPrefix(rest, "//"))
}

// Signs reports whether git would make a commit or a tag, which the user's settings may have it sign.
func (g Git) Signs() bool {
	return among(g.Subcommand, "commit merge rebase cherry-pick revert am") && !slices.Contains(g.Args, "--no-gpg-sign") && !slices.Contains(g.Args, "--abort")
}

// Configures reports whether git may write the repository's settings, as it does to track a branch.
func (g Git) Configures() bool {
	return among(g.Subcommand, "branch checkout switch remote config worktree submodule init")
}
