package review

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

const (
	// FrameFile is the frame's name within a results folder.
	FrameFile = "private/frame.zip"
	// reviewFolder holds the waves and their sheets. No study writes there, so none removes them.
	reviewFolder = "private/review"
	strataName   = "strata.bin"
	keySize      = 8
)

// A Folder is the path of a study's results folder.
type Folder string

// Frame reads the frame that the study stored.
func (d Folder) Frame(ctx context.Context) (*Frame, error) {
	f, err := readFrame(ctx, filepath.Join(string(d), FrameFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s holds no case-finding study: it has no %s.\nName the folder that claimml cases wrote with --out", d, FrameFile)
	}
	return f, err
}

// Path returns that of a file among the waves and sheets.
func (d Folder) Path(name string) string { return filepath.Join(string(d), reviewFolder, name) }

// WavePath returns where a wave is stored.
func (d Folder) WavePath(number int) string { return d.Path(fmt.Sprintf("draw-%d.zip", number)) }

// SheetPath returns where a wave's sheet is stored.
func (d Folder) SheetPath(number int) string { return d.Path(fmt.Sprintf("wave-%d.csv", number)) }

// Waves reads the stored waves, of which a folder that does not exist has none.
func (d Folder) Waves() ([]Wave, error) {
	entries, err := os.ReadDir(d.Path(""))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	last := 0
	for _, entry := range entries {
		var number int
		if _, err := fmt.Sscanf(entry.Name(), "draw-%d.zip", &number); err == nil && d.Path(entry.Name()) == d.WavePath(number) {
			last = max(last, number)
		}
	}
	var waves []Wave
	for number := 1; number <= last; number++ {
		wave, err := readWave(d.WavePath(number))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s is missing, and later waves cannot be weighed without it.\nRestore it from a backup", d.WavePath(number))
		} else if err != nil {
			return nil, err
		}
		waves = append(waves, wave)
	}
	return waves, nil
}

type waveManifest struct {
	Version int       `json:"version"`
	Number  int       `json:"wave"`
	Strata  []Stratum `json:"strata"`
	Drawn   []key     `json:"drawn"`
}

// Write stores the wave. Its data are each episode's key, high byte first, and then its stratum.
func (w *Wave) Write(to io.Writer) error {
	return writeArchive(to, waveManifest{formatVersion, w.Number, w.Strata, w.drawn}, strataName, func(to io.Writer) error {
		data := make([]byte, 0, (keySize+1)*len(w.keys))
		for i, k := range w.keys {
			data = append(binary.BigEndian.AppendUint64(data, uint64(k)), w.strata[i])
		}
		_, err := to.Write(data)
		return err
	})
}

func readWave(path string) (Wave, error) {
	var m waveManifest
	data, err := readArchive(path, &m, strataName)
	if err != nil {
		return Wave{}, err
	}
	w := Wave{Number: m.Number, Strata: m.Strata, drawn: m.Drawn}
	for record := range slices.Chunk(data, keySize+1) {
		if len(record) <= keySize || int(record[keySize]) >= len(w.Strata) {
			return Wave{}, damaged(path, errors.New("an episode has no stratum"))
		}
		w.keys, w.strata = append(w.keys, key(binary.BigEndian.Uint64(record))), append(w.strata, record[keySize])
	}
	return w, nil
}
