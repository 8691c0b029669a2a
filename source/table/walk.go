package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Walk lists the members of files, folders and archives (.zip, .tar, .tar.gz, .tgz, .tar.zst), to
// any depth of folders. Paths keep their order; a folder or zip is listed by name and a tar as it
// is stored. A file that is reached twice is listed once. What systems leave lying about is passed
// over: dot files, __MACOSX, Thumbs.db, Excel's lock files and Spark's _SUCCESS.
func Walk(ctx context.Context, paths ...string) ([]*Member, error) {
	w := walker{ctx: ctx, seen: map[string]bool{}}
	for _, root := range paths {
		if err := w.visit(root, true); err != nil {
			return nil, err
		}
	}
	return w.members, nil
}

type walker struct {
	ctx     context.Context
	seen    map[string]bool
	members []*Member
}

func (w *walker) visit(name string, named bool) error {
	info, err := os.Stat(name)
	if err != nil {
		return fileError(name, err)
	}
	if w.isRepeat(name) {
		return nil
	}
	switch {
	case info.IsDir():
		return w.folder(name)
	case info.Mode().IsRegular():
		m := newMember(name, name, info.Size(), func() (io.ReadCloser, error) {
			f, err := os.Open(name)
			return f, fileError(name, err)
		})
		m.Named = named
		return w.add(m, 0)
	case named:
		return locate(name, errors.New("this is a pipe or a device, and input is read more than once. Save it as a file"))
	}
	return nil
}

// isRepeat reports whether the file or folder was visited before, under any name.
func (w *walker) isRepeat(name string) bool {
	if absolute, err := filepath.Abs(name); err == nil {
		name = absolute
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		name = resolved
	}
	repeat := w.seen[name]
	w.seen[name] = true
	return repeat
}

func (w *walker) folder(name string) error {
	entries, err := os.ReadDir(name)
	if err != nil {
		return fileError(name, err)
	}
	for _, entry := range entries {
		if isLitter(entry.Name()) {
			continue
		}
		if err := w.visit(filepath.Join(name, entry.Name()), false); err != nil {
			return err
		}
	}
	return nil
}

// add lists a member or, if it is an archive, what it holds.
func (w *walker) add(m *Member, depth int) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	var list func(context.Context, *Member) ([]*Member, error)
	switch strings.ToLower(path.Ext(m.Name)) {
	case ".zip":
		list = listZip
	case ".tar", ".tgz":
		list = listTar
	default:
		if len(w.members) == maxMembers {
			return locate(m.Path, errTooManyMembers)
		}
		w.members = append(w.members, m)
		return nil
	}
	if depth == maxNesting {
		return locate(m.Path, fmt.Errorf("archives lie more than %d deep in one another, which is the limit. Unpack the outer one", maxNesting))
	}
	inside, err := list(w.ctx, m)
	if err != nil {
		return locate(m.Path, err)
	}
	for _, inner := range inside {
		if err := w.add(inner, depth+1); err != nil {
			return err
		}
	}
	return nil
}

var errTooManyMembers = fmt.Errorf("there are more than %d files, which is the limit. Join some of them", maxMembers)

func fileError(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return locate(name, err)
}

// isLitter reports whether any element of a slash-separated path is one that Walk passes over.
func isLitter(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(element string) bool {
		switch strings.ToLower(element) {
		case ".", "..":
			return false
		case "__macosx", "thumbs.db", "desktop.ini", "_success", "_metadata", "_common_metadata", "_temporary":
			return true
		}
		return slices.ContainsFunc([]string{".", "~$", "_committed_", "_started_"}, func(prefix string) bool {
			return strings.HasPrefix(element, prefix)
		})
	})
}

// A partition is a column that a folder's name gives, as in year=2019.
type partition struct{ name, value string }

var (
	compressedName = regexp.MustCompile(`(?i)\.(gz|zst)$`)
	// partName matches what Spark, Arrow, Dask, DuckDB and Hive call the parts of a dataset.
	partName = regexp.MustCompile(`^(part[-._]\d|data_\d+\.|[\d_]+\.parquet$|[0-9a-f]{32}-\d)`)
)

func newMember(name, file string, size int64, stored func() (io.ReadCloser, error)) *Member {
	elements := strings.Split(filepath.ToSlash(name), "/")
	folders, base := elements[:len(elements)-1], elements[len(elements)-1]
	m := &Member{
		Path: name, File: file, Name: compressedName.ReplaceAllString(base, ""), Size: size,
		stored: stored, limit: expansionLimit(size),
	}
	for len(folders) > 0 {
		key, value, _ := strings.Cut(folders[len(folders)-1], "=")
		if key == "" || value == "" {
			break
		}
		if unescaped, err := url.PathUnescape(value); err == nil {
			value = unescaped
		}
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		}
		m.partitions = slices.Insert(m.partitions, 0, partition{key, value})
		folders = folders[:len(folders)-1]
	}
	if len(folders) > 0 && (len(m.partitions) > 0 || partName.MatchString(base)) {
		m.Dataset = folders[len(folders)-1]
	}
	return m
}

// inner returns a member of the archive m. It shares the archive's limit, so that nesting does not
// multiply it.
func (m *Member) inner(name string, size int64, stored func() (io.ReadCloser, error)) *Member {
	inner := newMember(m.Path+path.Clean("/"+name), m.File, size, stored)
	inner.limit = m.limit
	return inner
}
