package market

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"lathe/internal/sys/wording"
)

// Command is `lathe plugin`, and /plugin too. Open is called once, when one of its commands runs.
func Command(open func(*cobra.Command) (*Manager, error)) *cobra.Command {
	c := &commands{open: open}
	root := c.new("plugin", "Install and manage plugins", cobra.NoArgs, c.list, "plugins")
	root.Example = "  lathe plugin marketplace add obra/superpowers\n  lathe plugin install superpowers\n  lathe plugin install ./my-plugin"
	root.PersistentFlags().StringVarP(&c.scope, "scope", "s", "user", "where a plugin is on: `user` for every project, or local for this one")
	root.PersistentFlags().BoolVarP(&c.yes, "yes", "y", false, "accept what a plugin can run without being asked")
	list := c.new("list [WORD...]", "List the installed plugins, or with --available those of the marketplaces", cobra.ArbitraryArgs, c.list, "ls")
	list.Flags().BoolVar(&c.available, "available", false, "list what can be installed, and has all the words")
	list.Flags().BoolVar(&c.asJSON, "json", false, "write JSON")
	one := cobra.ExactArgs(1)
	some := cobra.MinimumNArgs(1)
	root.AddCommand(list, c.marketplace(),
		c.new("install PLUGIN...", "Install NAME[@MARKETPLACE], ./FOLDER, a zip file, OWNER/REPO, a git URL or npm:PACKAGE", some, each((*Manager).installNamed), "i", "add"),
		c.new("update [PLUGIN...]", "Fetch plugins again, or all that lathe installed", cobra.ArbitraryArgs, (*Manager).update),
		c.new("uninstall PLUGIN...", "Remove plugins", some, eachAtOnce((*Manager).uninstall), "remove", "rm"),
		c.new("enable PLUGIN...", "Turn plugins on", some, eachAtOnce(func(m *Manager, name string) error { return m.setEnabled(name, true) })),
		c.new("disable PLUGIN...", "Turn plugins off, Claude Code's too", some, eachAtOnce(func(m *Manager, name string) error { return m.setEnabled(name, false) })),
		c.new("details PLUGIN", "Show what a plugin adds, what it can run, and its options", one, eachAtOnce((*Manager).details)),
		c.new("validate PATH", "Check a plugin or a marketplace", one, eachAtOnce((*Manager).validate)),
		c.new("configure PLUGIN KEY=VALUE...", "Set a plugin's options", cobra.MinimumNArgs(2), func(m *Manager, _ context.Context, args []string) error {
			return m.configure(args[0], args[1:])
		}),
	)
	return root
}

type commands struct {
	open                   func(*cobra.Command) (*Manager, error)
	scope                  string
	yes, available, asJSON bool
}

type action = func(m *Manager, ctx context.Context, args []string) error

// each goes on after one argument has failed.
func each(do func(*Manager, context.Context, string) error) action {
	return func(m *Manager, ctx context.Context, args []string) (err error) {
		for _, arg := range args {
			err = errors.Join(err, do(m, ctx, arg))
		}
		return err
	}
}

// eachAtOnce is each for work that waits for nothing.
func eachAtOnce(do func(*Manager, string) error) action {
	return each(func(m *Manager, _ context.Context, arg string) error { return do(m, arg) })
}

func (c *commands) new(use, short string, args cobra.PositionalArgs, do action, aliases ...string) *cobra.Command {
	checkScope := func(*cobra.Command, []string) error {
		if c.scope != "user" && c.scope != "local" {
			return fmt.Errorf("--scope must be user or local, not %q; lathe writes nothing in a project's .claude", c.scope)
		}
		return nil
	}
	return &cobra.Command{Use: use, Short: short, Aliases: aliases, Args: cobra.MatchAll(args, checkScope), RunE: func(cmd *cobra.Command, args []string) error {
		m, err := c.open(cmd)
		if err != nil {
			return err
		}
		m.out = cmd.OutOrStdout()
		m.scope = c.scope
		m.yes = c.yes
		return do(m, cmd.Context(), args)
	}}
}

func (c *commands) list(m *Manager, ctx context.Context, words []string) error {
	if !c.available && len(words) == 0 {
		return m.show(m.installedRows(), c.asJSON)
	}
	rows, err := m.availableRows(ctx, words)
	return errors.Join(m.show(rows, c.asJSON), err)
}

func (c *commands) marketplace() *cobra.Command {
	root := c.new("marketplace", "Manage the lists that plugins are installed from", cobra.NoArgs, listMarketplaces, "market")
	root.AddCommand(
		c.new("list", "List the marketplaces, Claude Code's too", cobra.NoArgs, listMarketplaces),
		c.new("add SOURCE", "Add one from a folder, OWNER/REPO or a URL", cobra.ExactArgs(1), each(addMarketplace)),
		c.new("update [NAME...]", "Fetch marketplaces again; their plugins stay as they are", cobra.ArbitraryArgs, updateMarketplaces),
		c.new("remove NAME", "Remove one, and the plugins that lathe installed from it", cobra.ExactArgs(1), eachAtOnce((*Manager).removeMarketplace), "rm"),
	)
	return root
}

func listMarketplaces(m *Manager, _ context.Context, _ []string) error {
	listings, err := m.listings()
	if len(listings) == 0 {
		m.say("There are no marketplaces. `lathe plugin marketplace add OWNER/REPO` adds one.")
	}
	var rows [][]string
	for _, l := range listings {
		rows = append(rows, []string{l.Name, l.Source.String(), l.By})
	}
	return errors.Join(m.table(rows), err)
}

func addMarketplace(m *Manager, ctx context.Context, typed string) error {
	from, ok := parseSource(typed)
	if !ok {
		return fmt.Errorf("%q is none of a folder, OWNER/REPO and a URL", typed)
	}
	added, err := m.addMarketplace(ctx, from)
	if err != nil {
		return err
	}
	return m.announce(ctx, "Added", added, false)
}

func updateMarketplaces(m *Manager, ctx context.Context, names []string) error {
	listings, err := m.listings()
	if len(names) > 0 {
		listings = nil
	}
	for _, name := range names {
		l, unknown := m.listing(name)
		if unknown != nil {
			return cmp.Or(err, unknown)
		}
		listings = append(listings, l)
	}
	for _, l := range listings {
		err = errors.Join(err, m.announce(ctx, "Updated", l, true))
	}
	return err
}

func (m *Manager) announce(ctx context.Context, verb string, l listing, fresh bool) error {
	marketplace, err := m.open(ctx, l, fresh)
	if err == nil {
		m.say("%s the marketplace %s, with %s.", verb, marketplace.Name, wording.Count(len(marketplace.Entries), "plugin"))
	}
	return err
}
