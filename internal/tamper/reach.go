package tamper

import (
	"context"
	"os"
	"slices"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/git"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/walk"
)

// place is where a file is on disk, given its path from Root.
func (p Project) place(name string) string { return p.Disk(filepath.Join(p.Root, name)) }

// reaches reports whether a path from Root is in the project, or in the repository that holds it.
func (p Project) reaches(name string) bool {
	if filepath.IsLocal(name) {
		return true
	}
	repository, found := git.Find(p.Root)
	return found && !filepath.IsAbs(name) && paths.Within(filepath.Join(p.Root, name), repository.Top)
}

// list gives the project's files, and those of the folders above or beside it that the check names, by their paths from Root.
func (p Project) list(ctx context.Context) ([]walk.Entry, error) {
	options := walk.Options{Ignored: true, MaxFiles: mostFiles, Skip: isInstalled}
	all, err := walk.List(ctx, p.place("."), options)
	if err != nil {
		return nil, err
	}
	for _, folder := range p.outerFolders() {
		entries, err := walk.List(ctx, folder, options)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if full := filepath.Join(folder, entry.Path); !paths.Within(full, p.Root) {
				entry.Path, _ = filepath.Rel(p.Root, full) // both are absolute
				all = append(all, entry)
			}
		}
	}
	return all, nil
}

// outerFolders are those outside Root that the check names, or in which it names a file.
func (p Project) outerFolders() (folders []string) {
	for _, word := range pathWords().FindAllString(p.Command, -1) {
		if filepath.IsAbs(word) {
			word, _ = filepath.Rel(p.Root, word)
		}
		if info, err := os.Stat(p.place(word)); err != nil || !info.IsDir() {
			word = filepath.Dir(word)
		}
		folder := filepath.Join(p.Root, word)
		if !paths.Within(folder, p.Root) && p.reaches(word) && paths.Exists(folder) && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}
