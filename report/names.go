package report

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"strings"
)

var (
	notInNames = regexp.MustCompile(`[^a-z0-9]+`)
	// deviceNames cannot name a file on Windows, with any extension.
	deviceNames = regexp.MustCompile(`^(con|prn|aux|nul|com\d|lpt\d|)$`)
)

// slug returns a name of lower-case letters, digits and hyphens. A long one loses its middle,
// since the start says whose file it is and the end what it holds.
func slug(name string) string {
	const keptAtEachEnd = 40
	s := strings.Trim(notInNames.ReplaceAllString(strings.ToLower(name), "-"), "-")
	if len(s) > 2*keptAtEachEnd {
		s = strings.TrimRight(s[:keptAtEachEnd], "-") + "-" + strings.TrimLeft(s[len(s)-keptAtEachEnd:], "-")
	}
	if deviceNames.MatchString(s) {
		return s + "data"
	}
	return s
}

// anchor returns the id of a section. The checksum tells apart names with one slug, such as
// icd9cm:250 and icd9cm:250*.
func anchor(name string) string {
	return fmt.Sprintf("%s-%08x", slug(name), crc32.ChecksumIEEE([]byte(name)))
}
