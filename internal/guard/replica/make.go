package replica

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"lathe/internal/sys/clone"
	"lathe/internal/sys/derived"
	"lathe/internal/sys/disk"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/git"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/walk"
)

const (
	// A project past these limits is not copied.
	mostFiles, mostBytes = 200_000, 4 << 30
	// Ignored files are copied until they add up to these.
	mostIgnoredFiles, mostIgnoredBytes = 3000, 64 << 20
	// mostMergeable is the size of the largest file that is merged line by line.
	mostMergeable = 2 << 20
)

// Make copies the project at root, as it stands, into a new folder under parent.
func Make(ctx context.Context, root, parent, label string) (*Replica, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, err
	}
	r, err := hold(root, dir)
	if err != nil {
		return nil, err
	}
	r.Label = label
	p := plan{Replica: r}
	if err = p.survey(ctx); err == nil {
		err = p.copy(ctx)
	}
	if err != nil {
		r.Remove()
		return nil, err
	}
	return r, nil
}

// plan is what is to be copied.
type plan struct {
	*Replica
	// folders come before what they hold. standIns are the shared paths that are files.
	folders, standIns []string
	files             []record
	// The first tracked of files are the project's; the rest are git's own.
	tracked                    int
	ignoredFiles, ignoredBytes int64
	// lender is the project's repository, if the project is a linked worktree.
	lender *git.Repository
}

func (p *plan) survey(ctx context.Context) error {
	if paths.Within(p.dir, p.root) {
		return errors.New("lathe's own files are inside the project")
	}
	entries, err := walk.List(ctx, p.root, walk.Options{Stat: true, Dirs: true, Ignored: true, MaxFiles: mostFiles})
	if errors.Is(err, walk.ErrTooMany) {
		return fmt.Errorf("the project has over %d files", mostFiles)
	}
	var size int64
	for _, e := range entries {
		if e.Ignored {
			p.surveyIgnored(ctx, e)
			continue
		}
		size += e.Size
		if e.Kind == walk.Dir {
			p.shareIfThere(e.Path + "/.git") // a submodule's
		}
		p.add("", false, e)
	}
	if size > mostBytes {
		return errors.New("the project is over 4 GB")
	}
	p.tracked = len(p.files)
	return cmp.Or(err, p.surveyGit(ctx))
}

func (p *plan) add(under string, built bool, entries ...walk.Entry) {
	for _, e := range entries {
		if name := path.Join(under, e.Path); e.Kind == walk.Dir {
			p.folders = append(p.folders, name)
		} else if e.Kind != walk.Special {
			p.files = append(p.files, record{Path: []byte(name), Kind: e.Kind, Original: e.Info, Derived: built})
		}
	}
}

// surveyIgnored shares what is installed, and never what is built: a build that one agent left there could pass for another's.
func (p *plan) surveyIgnored(ctx context.Context, e walk.Entry) {
	isDir, kind := e.Kind == walk.Dir, derived.None
	if isDir {
		kind = derived.Folder(filepath.Join(p.root, e.Path))
	}
	if kind == derived.Cache {
		return
	}
	var inside []walk.Entry
	fits, size := kind != derived.Installed, e.Size
	if isDir && fits {
		var err error
		room := int(max(mostIgnoredFiles-p.ignoredFiles, 1))
		inside, err = walk.List(ctx, filepath.Join(p.root, e.Path), walk.Options{Stat: true, Dirs: true, NoIgnore: true, MaxFiles: room})
		for _, entry := range inside {
			size += entry.Size
		}
		fits = err == nil
	}
	switch {
	case fits && p.ignoredBytes+size <= mostIgnoredBytes, !isDir && size <= mostMergeable:
		p.ignoredFiles += int64(len(inside))
		p.ignoredBytes += size
		p.add("", false, e)
		p.add(e.Path, kind != derived.None, inside...)
	case kind == derived.Output:
		p.Unbuilt = append(p.Unbuilt, e.Path)
	default:
		p.shareIfThere(e.Path)
	}
}

func (p *plan) shareIfThere(name string) {
	info, err := os.Stat(filepath.Join(p.root, name))
	if err != nil {
		return
	}
	p.Shared = append(p.Shared, filepath.Join(p.root, name))
	if info.IsDir() {
		p.folders = append(p.folders, name)
	} else {
		p.standIns = append(p.standIns, name)
	}
}

// surveyGit gives the copy an index, a HEAD and refs of its own, so that git in it cannot move the user's.
func (p *plan) surveyGit(ctx context.Context) error {
	dir := filepath.Join(p.root, ".git")
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		if repository := git.At(p.root); canBorrow(repository) {
			p.lender = &repository
		} else {
			p.shareIfThere(".git")
		}
		return nil //nolint:nilerr // there may be no repository
	}
	stores := []string{"objects", "lfs", "modules", "worktrees", "annex"}
	entries, err := walk.List(ctx, dir, walk.Options{Stat: true, Dirs: true, NoIgnore: true, Skip: func(e walk.Entry) bool {
		return slices.Contains(stores, e.Path) || strings.HasSuffix(e.Path, ".lock")
	}})
	p.folders = append(p.folders, ".git")
	p.add(".git", false, entries...)
	for _, store := range stores {
		p.shareIfThere(".git/" + store)
	}
	return err
}

func (p *plan) copy(ctx context.Context) error {
	base, err := os.Create(filepath.Join(p.dir, "base"))
	if err != nil {
		return err
	}
	defer func() { _ = base.Close() }()
	slices.Sort(p.folders)
	for _, name := range append([]string{""}, p.folders...) {
		err = cmp.Or(err, os.Mkdir(filepath.Join(p.Tree(), name), 0o755))
	}
	for _, name := range p.standIns {
		err = cmp.Or(err, os.WriteFile(filepath.Join(p.Tree(), name), nil, 0o600))
	}
	if err != nil {
		return err
	}
	// Each worker takes a run of neighbours, since files in one folder are made one at a time.
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	var end atomic.Int64
	for run := range slices.Chunk(p.files, 256) {
		group.Go(func() (err error) {
			var kept []byte
			for i := 0; i < len(run) && err == nil; i++ {
				if kept, err = p.copyFile(&run[i], kept); errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
					run[i].Path, err = nil, nil // it has just gone, or could not be read in the project either
				}
				err = cmp.Or(err, ctx.Err())
				if err == nil && (len(kept) > 1<<20 || i == len(run)-1) {
					at := end.Add(int64(len(kept))) - int64(len(kept))
					_, err = base.WriteAt(kept, at)
					settle(run[:i+1], at)
					kept, run, i = kept[:0], run[i+1:], -1
				}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	files := slices.DeleteFunc(p.files[:p.tracked], func(f record) bool { return f.Path == nil })
	if err := cmp.Or(p.protectObjects(), p.borrowRepository()); err != nil {
		return err
	}
	return p.save(manifest{Version: version, Label: p.Label, Shared: p.Shared, Files: files, Folders: p.ownFolders(), Stamps: stamps(p.Shared)})
}

// protectObjects keeps git from pruning in the copy. The objects are shared, and the copy does not know all that needs them.
func (p *plan) protectObjects() error {
	config := filepath.Join(p.Tree(), ".git", "config")
	if !slices.Contains(p.Shared, filepath.Join(p.root, ".git", "objects")) || !paths.Exists(config) {
		return nil
	}
	file, err := disk.OpenPlain(config, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return err
	}
	_, err = file.WriteString("\n[extensions]\n\tpreciousObjects = true\n[gc]\n\tauto = 0\n\tworktreePruneExpire = never\n")
	return errors.Join(err, file.Close())
}

func (p *plan) ownFolders() (names [][]byte) {
	for _, name := range p.folders {
		if !paths.Within(name, ".git") {
			names = append(names, []byte(name))
		}
	}
	return names
}

// settle turns offsets within a piece of the base into offsets within all of it.
func settle(files []record, at int64) {
	for i := range files {
		if files[i].Offset >= 0 {
			files[i].Offset += at
		}
	}
}

// copyFile copies one file with its time, which build tools go by. The bytes of a small one are appended to kept.
func (p *plan) copyFile(f *record, kept []byte) (_ []byte, err error) {
	from := p.root + "/" + string(f.Path)
	to := p.Tree() + "/" + string(f.Path)
	start := len(kept)
	f.Offset = int64(start)
	if f.Kind == walk.Symlink {
		var target string
		if target, err = p.readLink(from, from); err == nil {
			kept = append(kept, target...)
			err = disk.Link(target, to)
		}
	} else if kept, err = copyBytes(f, from, to, kept); err == nil {
		err = os.Chtimes(to, time.Time{}, time.Unix(0, f.Original.Mtime))
	}
	if err != nil {
		return kept, err
	}
	made, err := walk.Lstat(to)
	f.Copy = made.Info
	f.Length = int64(len(kept) - start)
	return kept, err
}

func copyBytes(f *record, from, to string, kept []byte) (_ []byte, err error) {
	// Non-blocking spares the runtime four calls a file, to find that it cannot be polled.
	source, err := os.OpenFile(from, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return kept, err
	}
	defer func() { _ = source.Close() }()
	if f.Original.Size > mostMergeable {
		f.Offset = -1
		return kept, clone.File(source, to, f.Original.Mode)
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, f.Original.Mode)
	if err != nil {
		return kept, err
	}
	buffer := bytes.NewBuffer(kept)
	if _, err = buffer.ReadFrom(source); err == nil {
		_, err = target.Write(buffer.Bytes()[len(kept):])
	}
	kept = buffer.Bytes()
	if f.Original.Mode&0o022 != 0 { // the umask may have taken these
		err = cmp.Or(err, target.Chmod(f.Original.Mode))
	}
	return kept, cmp.Or(err, target.Close())
}

// readLink gives the target of the link at path, whose name in the project is name. One that
// leads into the project is made relative, so that in the copy it leads into the copy.
func (r *Replica) readLink(path, name string) (string, error) {
	target, err := os.Readlink(path)
	if err == nil && paths.Within(filepath.Clean(target), r.root) {
		return filepath.Rel(filepath.Dir(name), target)
	}
	return target, err
}
