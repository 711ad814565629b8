package skill

import (
	"sync"
	"sync/atomic"

	"lathe/internal/config"
)

// Live is the library as it was last looked for. It is safe for concurrent use.
type Live struct {
	find  func() *Library
	found atomic.Pointer[func() *Library]
}

// Follow starts to look for definitions, in the background. Given and hidden are as for Find.
func Follow(settings *config.Live, given []*Agent, hidden func(path string) bool) *Live {
	l := &Live{find: func() *Library { return Find(settings.Config(), given, hidden) }}
	l.Refresh()
	return l
}

// Refresh looks again, in time for whoever next asks.
func (l *Live) Refresh() {
	find := sync.OnceValue(l.find)
	l.found.Store(&find)
	go find()
}

// Library waits for the search to end.
func (l *Live) Library() *Library { return (*l.found.Load())() }
