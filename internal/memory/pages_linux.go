package memory

import "golang.org/x/sys/unix"

// askForHugePages gives advice, which the system may ignore. Large arrays start on a page.
func askForHugePages(array []byte) { _ = unix.Madvise(array, unix.MADV_HUGEPAGE) }
