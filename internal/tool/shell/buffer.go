package shell

import (
	"bytes"
	"sync"
)

// A buffer keeps this much of each end of a command's unread output.
const (
	keptHead = 2 << 20
	keptTail = 1 << 20
)

// keptRecent is how much of the newest output stays for the user once the model has read it.
const keptRecent = 2 * margin

// buffer holds output that nobody has read yet, in bounded memory.
type buffer struct {
	mu         sync.Mutex
	head, tail []byte
	recent     []byte
	dropped    int64 // bytes lost between head and tail
	written    int64
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.written += int64(len(p))
	b.recent = append(b.recent, p[max(len(p)-keptRecent, 0):]...)
	if extra := len(b.recent) - keptRecent; extra > keptRecent {
		b.recent = b.recent[:copy(b.recent, b.recent[extra:])]
	}
	n := min(len(p), max(keptHead-len(b.head), 0))
	b.head = append(b.head, p[:n]...)
	b.tail = append(b.tail, p[n:]...)
	if extra := len(b.tail) - keptTail/2; len(b.tail) > keptTail {
		b.dropped += int64(extra)
		b.tail = b.tail[:copy(b.tail, b.tail[extra:])]
	}
	return len(p), nil
}

// peek returns all that is kept.
func (b *buffer) peek() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.head) + string(b.tail)
}

// last returns the newest bytes, taken or not, and whether they are all that was ever written.
func (b *buffer) last() (text string, whole bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.recent[max(len(b.recent)-keptRecent, 0):]), b.written <= keptRecent
}

func (b *buffer) size() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.written
}

// take empties the buffer. The tail is empty unless bytes were dropped before it.
// With holdWord, an unfinished last word that could be half a secret stays behind.
func (b *buffer) take(holdWord bool) (head, tail string, dropped int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	end := &b.tail
	if b.dropped == 0 {
		b.head, b.tail, end = append(b.head, b.tail...), nil, &b.head
	}
	var held []byte
	if start := bytes.LastIndexAny(*end, " \t\r\n") + 1; holdWord && len(*end)-start >= 8 && len(*end)-start <= margin {
		*end, held = (*end)[:start], bytes.Clone((*end)[start:])
	}
	head = string(b.head)
	tail = string(b.tail)
	dropped = b.dropped
	b.head, b.tail, b.dropped = held, nil, 0
	return head, tail, dropped
}
