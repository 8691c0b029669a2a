package codes

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const storeExtension = ".vocab"

// A Store is a folder that keeps code tables for every later run, one file for each.
type Store string

// DefaultStore returns the user's store: the folder "vocab" in $CLAIMML_HOME, or else in "claimml"
// under [os.UserConfigDir]. It returns "" where the system names no such folder.
func DefaultStore() string {
	if home := os.Getenv("CLAIMML_HOME"); home != "" {
		return filepath.Join(home, "vocab")
	}
	config, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(config, "claimml", "vocab")
}

// Tables returns the store's tables in the order of their adding.
func (s Store) Tables() ([]Table, error) {
	if s == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(string(s))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading the kept code tables: %w", err)
	}
	var tables []Table
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != storeExtension || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		stored, err := readStored(filepath.Join(string(s), entry.Name()))
		if errors.Is(err, errDamaged) {
			return nil, fmt.Errorf("%w. Run claimml vocab remove %s, and add that table again",
				err, strings.TrimSuffix(entry.Name(), storeExtension))
		} else if err != nil {
			return nil, err
		}
		tables = append(tables, stored...)
	}
	slices.SortStableFunc(tables, func(a, b Table) int { return a.Added.Compare(b.Added) })
	return tables, nil
}

func readStored(path string) ([]Table, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	tables, err := decodeTables(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return tables, nil
}

// Add keeps a table, and returns it as kept with the table that it replaced, if any. It replaces one
// of its name that holds nothing else; beside any other it gets a number, as in "ccs-2".
func (s Store) Add(t Table) (kept Table, replaced *Table, err error) {
	if s == "" {
		return t, nil, errors.New("there is no folder to keep code tables in: set CLAIMML_HOME")
	}
	t.Added = time.Now().UTC()
	for n, name := 2, t.Name; ; n++ {
		old, err := readStored(s.path(t.Name))
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errDamaged) {
			break
		} else if err != nil {
			return t, nil, err
		}
		if len(old) == 1 && t.covers(old[0]) {
			replaced = &old[0]
			break
		}
		t.Name = fmt.Sprintf("%s-%d", name, n)
	}
	return t, replaced, s.write(t)
}

// write saves a table. Its file appears whole or not at all.
func (s Store) write(t Table) error {
	data, err := encodeTables([]Table{t}, fastPacking)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(s), 0o755); err != nil {
		return fmt.Errorf("%w. Set CLAIMML_HOME to a folder that you can write to", err)
	}
	file, err := os.CreateTemp(string(s), ".adding-*")
	if err != nil {
		return fmt.Errorf("%w. Set CLAIMML_HOME to a folder that you can write to", err)
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err := errors.Join(err, file.Chmod(0o644), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), s.path(t.Name))
}

// Remove deletes the table of that name.
func (s Store) Remove(name string) error {
	err := fs.ErrNotExist
	if s != "" {
		err = os.Remove(s.path(name))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("no table named %q is kept: claimml vocab list shows those that are", name)
	}
	return err
}

func (s Store) path(name string) string {
	return filepath.Join(string(s), tableName(name)+storeExtension)
}

// tableName makes text safe as the name of a file on every system.
func tableName(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !isAlphanumeric(r) && r != '_' })
	return cmp.Or(strings.Join(words, "-"), "table")
}
