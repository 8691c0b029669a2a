//go:build unix

package study

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// lockedByAnother takes a lock that lasts until the file is closed, unless another holds it.
// A file system without locks has no other holder.
func lockedByAnother(file *os.File) bool {
	return errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK)
}

// restrictToOwner gives a file or folder the owner-only mode, if others have any right to it.
func restrictToOwner(name string, mode fs.FileMode) error {
	info, err := os.Stat(name)
	if err != nil || info.Mode().Perm()&0o077 == 0 {
		return err
	}
	return os.Chmod(name, mode)
}
