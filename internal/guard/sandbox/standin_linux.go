package sandbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
)

// A denied file is covered by a stand-in that nobody can open, but that has the
// same size and time. Told to compare only those, git finds it unchanged, so
// "git status" is true and "git commit -a" cannot commit the stand-in.
const trustStandIns = "'core.checkStat=minimal' 'core.trustctime=false'"

// gitOptions has git trust the stand-ins, and withhold the denied files' text.
func (p Policy) gitOptions(folder string) ([]string, error) {
	if len(p.Denied) == 0 {
		return nil, nil
	}
	attributes := p.gitAttributes()
	if attributes == nil {
		return []string{"--setenv", "GIT_CONFIG_PARAMETERS", trustStandIns}, nil
	}
	file, err := keep(folder, attributes)
	if err != nil {
		return nil, err
	}
	const inside = "/dev/gitattributes"
	return []string{"--ro-bind", file, inside, "--setenv", "GIT_CONFIG_PARAMETERS", trustStandIns + " 'core.attributesFile=" + inside + "'"}, nil
}

// maxStandIns bounds the files that are mimicked in one denied folder.
const maxStandIns = 500

// standIn returns what to mount over the path. Unless it is to be mimicked, it
// is an empty folder or a device, which a mount without devices cannot open.
func standIn(store, path string, info fs.FileInfo, mimic bool) (string, error) {
	if !info.IsDir() && (!mimic || !info.Mode().IsRegular()) {
		return os.DevNull, nil
	}
	infos := map[string]fs.FileInfo{}
	var names []string
	key := sha256.New()
	if mimic {
		err := filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || len(names) == maxStandIns {
				return errors.Join(err, errors.ErrUnsupported)
			}
			info, err := entry.Info()
			if err == nil {
				name = name[len(path):]
				names = append(names, name)
				infos[name] = info
				_, _ = fmt.Fprintln(key, name, info.Size(), info.ModTime().UnixNano(), info.Mode())
			}
			return err
		})
		mimic = err == nil
	}
	if !mimic {
		locked := filepath.Join(store, "locked")
		if err := os.Mkdir(locked, 0); err != nil && !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		return locked, nil
	}
	done := filepath.Join(store, fmt.Sprintf("%x", key.Sum(nil)[:12]))
	if _, err := os.Lstat(done); err != nil {
		draft, err := os.MkdirTemp(store, "draft")
		if err != nil {
			return "", err
		}
		defer textfile.RemoveAll(draft)
		for _, name := range names {
			if err := imitate(draft+"/it"+name, path+name, infos[name]); err != nil {
				return "", err
			}
		}
		if err := os.Rename(draft, done); err != nil && !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
	return done + "/it", nil
}

func imitate(path, original string, info fs.FileInfo) error {
	if info.IsDir() {
		return os.Mkdir(path, 0o700)
	}
	if target, err := os.Readlink(original); err == nil {
		return os.Symlink(target, path)
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, info.Mode()&0o100)
	if err != nil {
		return err
	}
	return errors.Join(file.Truncate(info.Size()), file.Close(), os.Chtimes(path, info.ModTime(), info.ModTime()))
}

func ownedByRoot(path string) bool {
	var stat syscall.Stat_t
	return syscall.Stat(path, &stat) == nil && stat.Uid == 0
}
