package table

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zstd"
)

// A sharedFile reads a member at any offset, and keeps a file on disk open only while it is held.
type sharedFile struct {
	member  *Member
	mu      sync.Mutex
	holders int
	file    randomFile
	size    int64
}

func (s *sharedFile) hold() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		file, size, err := s.member.openRandom()
		if err != nil {
			return err
		}
		s.file, s.size = file, size
	}
	s.holders++
	return nil
}

func (s *sharedFile) release() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holders--
	if _, inMemory := s.file.(memoryFile); inMemory || s.holders > 0 {
		return nil
	}
	file := s.file
	s.file = nil
	return file.Close()
}

// ReadAt may be called while the file is held.
func (s *sharedFile) ReadAt(p []byte, offset int64) (int, error) { return s.file.ReadAt(p, offset) }

func listZip(_ context.Context, m *Member) ([]*Member, error) {
	file := &sharedFile{member: m}
	if err := file.hold(); err != nil {
		return nil, err
	}
	defer file.release() //nolint:errcheck // The file was only read.
	archive, err := zip.NewReader(file, file.size)
	if archive == nil { // An insecure path is an error too, but harmless: nothing is unpacked to disk.
		return nil, damaged(err)
	}
	archive.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor())
	var members []*Member
	left := uint64(m.limit)
	for _, entry := range archive.File {
		name := strings.ReplaceAll(entry.Name, `\`, "/")
		if !entry.Mode().IsRegular() || strings.HasSuffix(name, "/") || isLitter(name) {
			continue
		}
		if entry.UncompressedSize64 > left {
			return nil, errExpansion
		}
		left -= entry.UncompressedSize64
		members = append(members, m.inner(name, int64(entry.UncompressedSize64), func() (io.ReadCloser, error) {
			return openZipEntry(file, entry)
		}))
	}
	slices.SortStableFunc(members, func(a, b *Member) int { return strings.Compare(a.Path, b.Path) })
	return members, nil
}

func openZipEntry(file *sharedFile, entry *zip.File) (io.ReadCloser, error) {
	const encryptedFlag = 1
	if entry.Flags&encryptedFlag != 0 {
		return nil, errors.New("it is protected by a password. Unpack the archive first")
	}
	if err := file.hold(); err != nil {
		return nil, err
	}
	stream, err := entry.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		err = fmt.Errorf("zip compression method %d (9 is Deflate64, which Windows uses for large files) cannot be read. Unpack the archive first", entry.Method)
	} else if err != nil {
		err = damaged(err)
	}
	if err != nil {
		return nil, errors.Join(err, file.release())
	}
	return readCloser{&expander{from: stream, left: int64(entry.UncompressedSize64)}, sync.OnceValue(func() error {
		stream.Close()
		return file.release()
	})}, nil
}

// A tarArchive opens members of a stream that can only be read forwards. It keeps the cursors of
// closed members, so that opening all members in order, even twice each, takes linear time.
type tarArchive struct {
	member *Member
	mu     sync.Mutex
	idle   []*tarCursor
}

// idleCursors covers a caller that sniffs, opens and scans each member before the next.
const idleCursors = 4

// A tarCursor is a place in an archive, whose file is open only while the cursor is in use.
type tarCursor struct {
	entries  *tar.Reader
	expanded io.Reader
	// next is the number of the entry that entries.Next will give.
	next   int
	stored io.ReadCloser
	offset int64
}

// Read gives the archive's stored bytes to its decompressor.
func (c *tarCursor) Read(p []byte) (int, error) {
	n, err := c.stored.Read(p)
	c.offset += int64(n)
	return n, err
}

// take returns the furthest cursor that is not past the entry, with its file open.
func (a *tarArchive) take(entry int) (*tarCursor, error) {
	c := &tarCursor{}
	a.mu.Lock()
	for _, idle := range a.idle {
		if c.next <= idle.next && idle.next <= entry {
			c = idle
		}
	}
	a.idle = slices.DeleteFunc(a.idle, func(idle *tarCursor) bool { return idle == c })
	a.mu.Unlock()

	var err error
	if c.stored, err = a.member.stored(); err != nil {
		return nil, err
	}
	if seeker, ok := c.stored.(io.Seeker); ok {
		_, err = seeker.Seek(c.offset, io.SeekStart)
	} else {
		_, err = io.CopyN(io.Discard, c.stored, c.offset)
	}
	if err == nil && c.entries == nil {
		c.expanded, err = expand(c, a.member.limit)
		c.entries = tar.NewReader(c.expanded)
	}
	if err != nil {
		c.stored.Close()
		return nil, damaged(err)
	}
	return c, nil
}

func (a *tarArchive) open(entry int, size int64) (io.ReadCloser, error) {
	c, err := a.take(entry)
	if err != nil {
		return nil, err
	}
	for ; c.next <= entry; c.next++ {
		if _, err := c.entries.Next(); err != nil {
			c.stored.Close()
			return nil, damaged(err)
		}
	}
	return readCloser{&expander{from: c.entries, left: size}, sync.OnceValue(func() error {
		err := c.stored.Close()
		a.mu.Lock()
		defer a.mu.Unlock()
		a.idle = append(a.idle[max(0, len(a.idle)+1-idleCursors):], c)
		return err
	})}, nil
}

func listTar(ctx context.Context, m *Member) ([]*Member, error) {
	archive := &tarArchive{member: m}
	stream, err := m.Open()
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	input := &endWatcher{Reader: contextReader{ctx, stream}}
	entries := tar.NewReader(input)
	var members []*Member
	left := m.limit
	for entry := 0; entry <= maxMembers; entry++ {
		header, err := entries.Next()
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case errors.Is(err, io.EOF) && input.starved:
			return nil, damaged(errors.New("the archive has no end mark"))
		case errors.Is(err, io.EOF):
			_, err = io.Copy(io.Discard, input) // The compressor's checksum comes last.
			return members, err
		case err != nil:
			return nil, damaged(err)
		case !header.FileInfo().Mode().IsRegular() || header.Typeflag == tar.TypeXGlobalHeader || header.Typeflag == tar.TypeLink || isLitter(header.Name):
			continue
		case header.Size > left:
			return nil, errExpansion
		}
		left -= header.Size
		members = append(members, m.inner(header.Name, header.Size, func() (io.ReadCloser, error) {
			return archive.open(entry, header.Size)
		}))
	}
	return nil, errTooManyMembers
}

// An endWatcher notes a read that found nothing left. Package tar takes an archive that is cut
// between two entries for a whole one.
type endWatcher struct {
	io.Reader
	starved bool
}

func (w *endWatcher) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	w.starved = w.starved || errors.Is(err, io.EOF) && n < len(p)
	return n, err
}
