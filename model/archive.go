package model

import (
	"archive/zip"
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
)

const (
	manifestName = "manifest.json"
	// sealPrefix starts the zip's comment, which ends with the checksum of every byte before it.
	sealPrefix = "claimml sha256:"
	sealSize   = 2 * sha256.Size

	maxFileSize     = 16 << 30
	maxManifestSize = 256 << 20
)

// A member is one file of the zip.
type member struct {
	name string
	data []byte
}

// writeArchive writes a sealed zip. Its members have no time and are not compressed, so the bytes
// depend on the content alone, and reading them can take no more memory than the file is long.
func writeArchive(w io.Writer, members []member) error {
	buffered, sum := bufio.NewWriter(w), sha256.New()
	body := &holdBack{to: io.MultiWriter(buffered, sum)}
	archive := zip.NewWriter(body)
	for _, m := range members {
		size := uint64(len(m.data))
		file, err := archive.CreateRaw(&zip.FileHeader{
			Name: m.name, Method: zip.Store, CreatorVersion: 20, ReaderVersion: 20,
			ModifiedDate: 1<<5 | 1, // 1980-01-01, the earliest that a zip can say
			CRC32:        crc32.ChecksumIEEE(m.data), CompressedSize64: size, UncompressedSize64: size,
		})
		if err != nil {
			return err
		}
		if _, err := file.Write(m.data); err != nil {
			return err
		}
	}
	if err := errors.Join(archive.SetComment(sealPrefix+string(make([]byte, sealSize))), archive.Close()); err != nil {
		return err
	}
	fmt.Fprintf(buffered, "%x", sum.Sum(nil))
	return buffered.Flush()
}

// holdBack passes on all but the last sealSize bytes, whose place the checksum takes.
type holdBack struct {
	to   io.Writer
	held []byte
}

func (h *holdBack) Write(p []byte) (int, error) {
	const step = 1 << 16
	for rest := p; len(rest) > 0; rest = rest[min(len(rest), step):] {
		h.held = append(h.held, rest[:min(len(rest), step)]...)
		ready := max(len(h.held)-sealSize, 0)
		if _, err := h.to.Write(h.held[:ready]); err != nil {
			return 0, err
		}
		h.held = append(h.held[:0], h.held[ready:]...)
	}
	return len(p), nil
}

// An archive is a model file that is being read.
type archive struct {
	file io.ReaderAt
	size int64
	// unread holds the members that have not been read. Each is read once, and together they are no
	// longer than the file, which bounds the memory that a damaged file can take.
	unread map[string]*zip.File
	budget uint64
}

func openArchive(file io.ReaderAt, size int64) (*archive, error) {
	if size > maxFileSize {
		return nil, fmt.Errorf("it has %d GiB, and a model may have %d", size>>30, maxFileSize>>30)
	}
	reader, err := zip.NewReader(file, size)
	if err != nil {
		start := make([]byte, 64)
		if n, _ := file.ReadAt(start, 0); bytes.Contains(start[:n], []byte(manifestName)) {
			return nil, damaged(errors.New("its end is cut off or changed"))
		}
		return nil, ErrNotModel
	}
	a := &archive{file: file, size: size, unread: map[string]*zip.File{}, budget: uint64(size)}
	for _, member := range reader.File {
		a.unread[member.Name] = member
	}
	return a, nil
}

// checkSeal verifies the checksum of the whole file.
func (a *archive) checkSeal() error {
	sum, seal := sha256.New(), make([]byte, sealSize)
	if _, err := io.Copy(sum, io.NewSectionReader(a.file, 0, a.size-sealSize)); err != nil {
		return err
	}
	if _, err := a.file.ReadAt(seal, a.size-sealSize); err != nil || string(seal) != fmt.Sprintf("%x", sum.Sum(nil)) {
		return errors.New("its checksum does not match")
	}
	return nil
}

// array returns a member other than the manifest.
func (a *archive) array(name string) ([]byte, error) {
	data, err := a.read(name, a.budget)
	a.budget -= uint64(len(data))
	return data, err
}

func (a *archive) read(name string, limit uint64) ([]byte, error) {
	member := a.unread[name]
	delete(a.unread, name)
	if member == nil || member.UncompressedSize64 > limit {
		return nil, fmt.Errorf("%q is missing or too large", name)
	}
	file, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := bytes.NewBuffer(make([]byte, 0, min(member.UncompressedSize64, a.budget)+bytes.MinRead))
	_, err = data.ReadFrom(file)
	return data.Bytes(), err
}
