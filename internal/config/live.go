package config

import (
	"strings"
	"sync"
	"sync/atomic"
)

// Live is the settings in force. Whoever reads them through it sees an edited
// file take effect at the same moment as everyone else. It is safe for concurrent use.
type Live struct {
	notice  func(string)
	current atomic.Pointer[Config]

	// mu makes a reload one step, so that older settings never replace newer ones.
	mu sync.Mutex
	// stamp is that of the files when they were last read, even if they did not parse.
	stamp string
}

// Follow keeps cfg up to date. Notice, if set, is told when a file breaks or loses its trust.
func Follow(cfg *Config, notice func(string)) *Live {
	if notice == nil {
		notice = func(string) {}
	}
	l := &Live{notice: notice, stamp: cfg.stamp}
	l.current.Store(cfg)
	return l
}

// Config is the settings as they were last read.
func (l *Live) Config() *Config { return l.current.Load() }

// Getenv is Config().Getenv.
func (l *Live) Getenv(name string) string { return l.Config().Getenv(name) }

// Refresh is Config, after reading the files again if one has changed. It costs one stat a file.
func (l *Live) Refresh() *Config { return l.update(false) }

// Reload is Refresh for a caller that has just written a file, which a stamp may not show.
func (l *Live) Reload() *Config { return l.update(true) }

// ChangeOptions reads the settings again under other options. If that fails, nothing changes.
func (l *Live) ChangeOptions(change func(*Options)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	old := l.Config()
	options := old.options
	change(&options)
	cfg, err := load(old.Dirs, options, old.pinned)
	if err == nil {
		l.current.Store(cfg)
	}
	return err
}

func (l *Live) update(force bool) *Config {
	if problem := l.read(force); problem != "" {
		l.notice(problem)
	}
	return l.Config()
}

func (l *Live) read(force bool) (problem string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	old := l.Config()
	now := stamp(old.watched)
	changed := now != l.stamp
	if !changed && !force {
		return ""
	}
	l.stamp = now
	cfg, err := old.Reload()
	if err != nil {
		if changed {
			return err.Error() + "; the settings from before it broke stay in force"
		}
		return ""
	}
	l.current.Store(cfg)
	if old.Trusted && !cfg.Trusted {
		return "The project's configuration has changed, so it waits for `lathe trust`: " + strings.Join(cfg.Skipped, "; ")
	}
	return ""
}
