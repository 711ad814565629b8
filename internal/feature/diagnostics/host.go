package diagnostics

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"lathe/internal/config"
	"lathe/internal/guard"
	"lathe/internal/lsp"
	"lathe/internal/sys/filepath"
	"lathe/internal/tool"
)

// Host is where the servers of one workspace are found and started.
type Host struct {
	Options
	Settings  *config.Live
	Gate      *guard.Gate
	Workspace *tool.Workspace
}

// Find gives the installed servers for a file extension, the best first. Off says that the user wants none.
// A fault in the settings is reported, and the servers that it does not concern are still given.
func (h Host) Find(extension string) (servers []lsp.Server, off bool, problem error) {
	cfg, enabled := h.Settings.Config(), true
	_, problem = cfg.Get("diagnostics", &enabled)
	if !enabled {
		return nil, true, problem
	}
	named, err := fromSettings(cfg)
	problem = errors.Join(problem, err)
	if h.Servers != nil {
		named = append(named, h.Servers()...)
	}
	var known []lsp.Server
	for _, language := range lsp.Known(h.Gate.HelperCache()) {
		known = append(known, language.Servers...)
	}
	installed := func(servers ...lsp.Server) []lsp.Server {
		servers = slices.DeleteFunc(slices.Clone(servers), func(s lsp.Server) bool { return !s.Handles(extension) })
		return lsp.Installed(servers, cfg.Dirs.Root, cfg.Dirs.Home, cfg.Getenv("PATH"))
	}
	for _, server := range named {
		if server.Handles(extension) && server.Diagnostics != nil && !*server.Diagnostics {
			return nil, true, problem
		}
		if found := installed(inherit(server, known)); len(found) > 0 {
			return found, false, problem
		}
	}
	return installed(known...), false, problem
}

// Try gives the first of the servers that starts, and stops it again.
func (h Host) Try(ctx context.Context, servers []lsp.Server) (lsp.Server, error) {
	s, err := h.startFirst(ctx, servers)
	if err != nil {
		return lsp.Server{}, err
	}
	_ = s.Close()
	return s.server, nil
}

func (h Host) startFirst(ctx context.Context, servers []lsp.Server) (_ *session, failures error) {
	for _, server := range servers {
		s, err := h.start(ctx, server)
		switch {
		case err == nil || ctx.Err() != nil:
			return s, err
		case errors.Is(err, guard.ErrNoHelpers):
			return nil, fmt.Errorf("%s can run the project's code, and %w", server.Name, guard.ErrNoHelpers)
		}
		failures = errors.Join(failures, err)
	}
	return nil, failures
}

// fromSettings reads "lspServers". Of two servers with one name, that of the higher layer counts.
func fromSettings(cfg *config.Config) (servers []lsp.Server, problem error) {
	for layer, value := range cfg.All("lspServers") {
		var byName map[string]lsp.Server
		if err := json.Unmarshal(value, &byName); err != nil {
			problem = errors.Join(problem, fmt.Errorf(`%s: "lspServers": %w`, layer.Path, err))
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			server := byName[name]
			server.Name = name
			if len(server.Languages) == 0 || server.Command == "" && server.Diagnostics == nil {
				problem = errors.Join(problem, fmt.Errorf(`%s: the language server %q needs "command" and "extensionToLanguage"`, layer.Path, name))
			} else if !slices.ContainsFunc(servers, func(other lsp.Server) bool { return other.Name == name }) {
				servers = append(servers, server)
			}
		}
	}
	return servers, problem
}

// inherit gives a server that lathe knows what it needs to work in the sandbox, where its description says nothing else.
func inherit(server lsp.Server, known []lsp.Server) lsp.Server {
	at := slices.IndexFunc(known, func(k lsp.Server) bool { return k.Command == filepath.Base(server.Command) })
	if at < 0 {
		return server
	}
	env := map[string]string{}
	maps.Copy(env, known[at].Env)
	maps.Copy(env, server.Env)
	server.Env = env
	if len(server.InitializationOptions) <= len("{}") {
		server.InitializationOptions = known[at].InitializationOptions
	}
	return server
}
