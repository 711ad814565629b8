package checkpoint

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"lathe/internal/sys/disk"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/walk"
)

// The mirror is a pack, which holds file contents end to end and only grows,
// and an index of where each file is in it.
const (
	indexFormat = 1
	// slack is how much stale content a pack may hold beyond the size of the fresh.
	slack = 64 << 20
	// large is the size from which a file is copied by the kernel, to the start of a block.
	large, block = 1 << 20, 4096
	// unused is how long another project's mirror outlives its last use.
	unused = 30 * 24 * time.Hour
)

var (
	errDamaged    = errors.New("the copy in lathe's cache is damaged")
	errUnreadable = errors.New("the file cannot be opened")
)

type pack struct {
	file *os.File
	end  int64
}

// place is where one content is in a pack.
type place struct {
	offset, size int64
	sum          uint32
}

func (p *pack) add(data []byte) (place, error) {
	at := place{p.end, int64(len(data)), crc32.ChecksumIEEE(data)}
	n, err := p.file.WriteAt(data, p.end)
	p.end += int64(n)
	return at, err
}

// clone adds a file. A file system that has reflinks shares its blocks, so the copy takes no room.
func (p *pack) clone(path string, size int64) (place, error) {
	source, err := disk.OpenPlain(path, os.O_RDONLY)
	if err != nil {
		return place{}, errUnreadable
	}
	defer func() { _ = source.Close() }()
	if at, err := p.addClone(source); !errors.Is(err, errors.ErrUnsupported) {
		return at, err
	}
	start, err := p.file.Seek((p.end+block-1)/block*block, io.SeekStart)
	if err != nil {
		return place{}, err
	}
	size, err = io.Copy(p.file, io.LimitReader(source, size))
	p.end = start + size
	if err != nil {
		return place{}, err
	}
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, io.NewSectionReader(p.file, start, size))
	return place{start, size, sum.Sum32()}, err
}

func (p *pack) read(at place) ([]byte, error) {
	if data, found := p.readClone(at); found {
		return data, nil
	}
	data := make([]byte, at.size)
	if _, err := p.file.ReadAt(data, at.offset); err != nil || crc32.ChecksumIEEE(data) != at.sum {
		return nil, errDamaged
	}
	return data, nil
}

// usable finds the pack's end, which other processes move, and reports whether
// it is still on disk and not mostly stale.
func (sn *snapshot) usable() bool {
	info, err := os.Stat(sn.pack.file.Name())
	if err != nil {
		return false
	}
	sn.pack.end = info.Size()
	var fresh, reach int64
	for i := range sn.entries {
		e := &sn.entries[i]
		fresh += e.size
		reach = max(reach, e.offset+e.size)
	}
	return reach <= sn.pack.end && sn.pack.end <= 2*fresh+slack
}

func (a *area) indexPath() string { return filepath.Join(a.store.mirror, a.key()+"index") }

// mirror gives a snapshot of the whole area its content.
func (a *area) mirror(ctx context.Context, sn *snapshot, listed time.Time) error {
	if a.last == nil || !a.last.usable() {
		_, a.last, _ = a.store.readIndex(a.indexPath())
	}
	if a.last == nil || !a.last.usable() {
		fresh, err := a.newPack()
		if err != nil {
			return err
		}
		a.last = &snapshot{pack: fresh}
	}
	sn.pack = a.last.pack
	end := sn.pack.end
	if err := a.fill(ctx, sn, a.last, listed); err != nil {
		return errors.Join(err, sn.pack.file.Truncate(end)) // a full disk gets its room back
	}
	a.last = sn
	return nil
}

// newPack starts the area's mirror afresh.
func (a *area) newPack() (*pack, error) {
	s := a.store
	removeUnused(filepath.Dir(s.mirror))
	if len(s.mirrorFiles(".step")) == 0 { // a step that is not yet recorded needs its pack
		for _, old := range s.mirrorFiles(".pack") {
			if key, _, keyed := strings.Cut(filepath.Base(old), "-"); !keyed || key+"-" == a.key() {
				removePack(old)
			}
		}
	}
	file, err := disk.Create(filepath.Join(s.mirror, a.key()+rand.Text()+".pack"))
	return &pack{file: file}, err
}

// removeUnused deletes what has lain in a folder untouched for a month.
func removeUnused(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if e, err := walk.Lstat(path); err == nil && time.Since(time.Unix(0, e.Ctime)) > unused {
			textfile.RemoveAll(path)
		}
	}
}

func (s *Store) mirrorFiles(ext string) []string {
	entries, _ := os.ReadDir(s.mirror)
	var paths []string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ext {
			paths = append(paths, filepath.Join(s.mirror, entry.Name()))
		}
	}
	return paths
}

// An index is a checksum, the step's header as a line of JSON, and the entries.
// With no pack, each is followed by its content.
func encodeIndex(h header, sn *snapshot) ([]byte, error) {
	h.Format = indexFormat
	if sn.pack != nil {
		h.Pack = filepath.Base(sn.pack.file.Name())
	}
	line, err := json.Marshal(h)
	data := append(append(make([]byte, 4, len(line)+128*len(sn.entries)+8), line...), '\n')
	for i := range sn.entries {
		e := &sn.entries[i]
		racy := int64(0)
		if e.racy {
			racy = 1
		}
		for _, n := range [...]int64{int64(len(e.Path)), int64(e.Kind), int64(e.gap), racy, e.Size, e.Mtime, e.Ctime, int64(e.Inode), int64(e.Mode), e.offset, e.size + int64(len(e.data)), int64(e.sum)} {
			data = binary.AppendVarint(data, n)
		}
		data = append(append(data, e.Path...), e.data...)
	}
	binary.LittleEndian.PutUint32(data, crc32.ChecksumIEEE(data[4:]))
	return data, err
}

func (s *Store) readIndex(path string) (h header, sn *snapshot, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return h, nil, err
	}
	if len(data) < 4 || binary.LittleEndian.Uint32(data) != crc32.ChecksumIEEE(data[4:]) {
		return h, nil, errDamaged
	}
	line, data, _ := bytes.Cut(data[4:], []byte("\n"))
	if json.Unmarshal(line, &h) != nil || h.Format != indexFormat {
		return h, nil, errDamaged
	}
	sn = &snapshot{}
	if h.Pack != "" {
		sn.pack = &pack{}
		sn.entries = make([]entry, 0, len(data)/64)
		if sn.pack.file, err = disk.OpenPlain(filepath.Join(s.mirror, h.Pack), os.O_RDWR); err != nil {
			return h, nil, err
		}
	}
	for len(data) > 0 {
		var n [12]int64
		for i := range n {
			value, width := binary.Varint(data)
			n[i], data = value, data[width:]
		}
		info := walk.Info{Size: n[4], Mtime: n[5], Ctime: n[6], Inode: uint64(n[7]), Mode: fs.FileMode(n[8])}
		sn.entries = append(sn.entries, entry{
			Entry: walk.Entry{Path: string(data[:n[0]]), Kind: walk.Kind(n[1]), Info: info},
			gap:   gap(n[2]), racy: n[3] == 1, place: place{n[9], n[10], uint32(n[11])},
		})
		data = data[n[0]:]
		if sn.pack == nil {
			sn.entries[len(sn.entries)-1].data, data = data[:n[10]], data[n[10]:]
		}
	}
	return h, sn, nil
}
