package model

import (
	"archive/zip"
	"bytes"
	"io"
)

// Reseal returns a model file with its members changed, and a checksum to match.
func Reseal(file []byte, change func(name string, data []byte) []byte) ([]byte, error) {
	reader, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, err
	}
	var members []member
	for _, entry := range reader.File {
		opened, err := entry.Open()
		if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(opened)
		if err != nil {
			return nil, err
		}
		members = append(members, member{entry.Name, change(entry.Name, data)})
	}
	var sealed bytes.Buffer
	err = writeArchive(&sealed, members)
	return sealed.Bytes(), err
}
