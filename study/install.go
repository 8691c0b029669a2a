package study

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// install moves the sealed results into dir, and returns where it set aside files that were in
// the way. On an error it puts everything back.
//
// A folder that does not exist yet appears by one rename. In one that does, the user's files stay
// where they are: the earlier results move out, and then the new ones move in, each set with its
// manifest last. So old and new are never mixed, and after a kill the same steps finish the job.
func (s *stage) install(dir string) (setAside []string, err error) {
	if !exists(dir) {
		err := os.Rename(s.fresh(), dir)
		syncFolders(filepath.Dir(dir), nil)
		return nil, err
	}
	earlier, err := readManifest(dir)
	if err != nil {
		return nil, err
	}
	fresh, err := readManifest(s.fresh())
	if err != nil {
		return nil, err
	}
	var m mover
	err = m.retire(dir, s.retired(), earlier)
	if err == nil {
		err = m.moveIn(s.fresh(), dir, append(fresh.names(), manifestFile))
	}
	if err != nil {
		return nil, errors.Join(err, m.undo())
	}
	for _, name := range earlier.names() {
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			removeIfEmpty(filepath.Join(dir, folder))
		}
	}
	syncFolders(dir, fresh.names())
	return m.setAside, nil
}

// A mover renames files, and can undo that.
type mover struct {
	moves    [][2]string
	setAside []string
}

func (m *mover) move(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	m.moves = append(m.moves, [2]string{from, to})
	return nil
}

func (m *mover) undo() (err error) {
	for _, move := range slices.Backward(m.moves) {
		err = errors.Join(err, os.Rename(move[1], move[0]))
	}
	return err
}

// retire moves the untouched files of earlier results from dir to the folder retired.
func (m *mover) retire(dir, retired string, earlier manifest) error {
	if err := os.MkdirAll(retired, 0o700); err != nil {
		return err
	}
	names := slices.DeleteFunc(earlier.names(), func(name string) bool { return !earlier.untouched(dir, name) })
	if exists(filepath.Join(dir, manifestFile)) {
		names = append(names, manifestFile)
	}
	for i, name := range names {
		if err := m.move(filepath.Join(dir, name), filepath.Join(retired, fmt.Sprint(i))); err != nil {
			return err
		}
	}
	return nil
}

// moveIn moves the named files from the folder fresh to dir, skipping those that have gone before.
func (m *mover) moveIn(fresh, dir string, names []string) error {
	for _, name := range names {
		from, to := filepath.Join(fresh, name), filepath.Join(dir, name)
		if !exists(from) {
			continue
		}
		if err := makeFolderFor(dir, name); err != nil {
			return err
		}
		if exists(to) {
			aside := freeName(to)
			if err := m.move(to, aside); err != nil {
				return err
			}
			m.setAside = append(m.setAside, aside)
		}
		if err := m.move(from, to); err != nil {
			return err
		}
	}
	return nil
}

// freeName returns report.kept-1.html for report.html, with the first number that no file has.
func freeName(name string) string {
	ending := filepath.Ext(name)
	for n := 1; ; n++ {
		if free := fmt.Sprintf("%s.kept-%d%s", strings.TrimSuffix(name, ending), n, ending); !exists(free) {
			return free
		}
	}
}

func removeIfEmpty(folder string) {
	if info, err := os.Lstat(folder); err == nil && info.IsDir() {
		_ = os.Remove(folder) // fails, as it should, unless the folder is empty
	}
}
