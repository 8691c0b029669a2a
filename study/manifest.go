package study

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

const (
	manifestFile    = ".claimml-files.json"
	manifestVersion = 1
)

// A manifest records which files of a results folder claimml wrote, and so may replace.
type manifest struct {
	Version int `json:"version"`
	// Files has the SHA-256 of each file, by its name within the folder.
	Files map[string]string `json:"files"`
}

func newManifest() manifest { return manifest{manifestVersion, map[string]string{}} }

// readManifest returns the manifest of a folder, which is empty if there is none.
func readManifest(dir string) (manifest, error) {
	name := filepath.Join(dir, manifestFile)
	text, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return newManifest(), nil
	} else if err != nil {
		return manifest{}, err
	}
	var m manifest
	err = json.Unmarshal(text, &m)
	if m.Version > manifestVersion {
		return manifest{}, fmt.Errorf("%s holds results of a later claimml; use that one, or name another folder with --out", dir)
	}
	if err != nil || slices.ContainsFunc(m.names(), func(name string) bool { return !filepath.IsLocal(name) }) {
		return manifest{}, fmt.Errorf("%s is damaged, so claimml cannot tell its own files from yours; name another folder with --out", name)
	}
	return m, nil
}

func (m manifest) names() []string { return slices.Sorted(maps.Keys(m.Files)) }

// untouched reports whether the named file in dir is still as claimml wrote it.
func (m manifest) untouched(dir, name string) bool {
	if info, err := os.Lstat(filepath.Join(dir, name)); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		return false
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return err == nil && hex.EncodeToString(sum.Sum(nil)) == m.Files[name]
}
