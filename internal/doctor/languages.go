package doctor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"lathe/internal/feature/diagnostics"
	"lathe/internal/guard"
	"lathe/internal/lsp"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/walk"
)

// languageChecks starts the server of each language that the project is written in.
func languageChecks(ctx context.Context, host diagnostics.Host) []Check {
	var languages []lsp.Language
	var faults []Check
	for _, extension := range extensionsIn(ctx, host.Workspace.Root) {
		servers, off, err := host.Find(extension)
		if err != nil {
			faults = []Check{{Name: "diagnostics", State: Warning, Detail: err.Error(), Fix: "correct that file"}}
		}
		language := lsp.KnownFor(extension)
		language.Servers = servers
		if language.Name == "" && len(servers) > 0 {
			language.Name, language.Install = servers[0].Name, "correct its entry"
		}
		if !off && language.Name != "" && !slices.ContainsFunc(languages, func(l lsp.Language) bool { return l.Name == language.Name }) {
			languages = append(languages, language)
		}
	}
	checks := make([]Check, len(languages))
	var running sync.WaitGroup
	for i, language := range languages {
		running.Go(func() { checks[i] = languageCheck(ctx, host, language) })
	}
	running.Wait()
	return append(faults, checks...)
}

func extensionsIn(ctx context.Context, root string) []string {
	entries, _ := walk.List(ctx, root, walk.Options{MaxFiles: 20_000}) // in a larger project, the first files will do
	used := map[string]bool{}
	for _, entry := range entries {
		used[filepath.Ext(entry.Path)] = true
	}
	return slices.Sorted(maps.Keys(used))
}

func languageCheck(ctx context.Context, host diagnostics.Host, language lsp.Language) Check {
	check := Check{Name: language.Name + " errors", State: Warning, Fix: language.Install}
	if len(language.Servers) == 0 {
		check.Detail = "no language server is installed, so edits are not checked"
		return check
	}
	switch server, err := host.Try(ctx, language.Servers); {
	case err == nil:
		check.State = OK
		check.Detail = "edits are checked by " + server.Command
		check.Fix = ""
	case errors.Is(err, guard.ErrNoHelpers):
		check.Detail = err.Error()
		check.Fix = "install the sandbox, or run `lathe trust`"
	case ctx.Err() != nil:
		check.Detail = language.Servers[0].Name + " did not answer within " + Patience.String()
		check.Fix = "nothing, if it is only slow to start"
	default:
		check.Detail = host.Gate.Mask(err.Error())
	}
	return check
}
