package risk

import (
	"hash/crc32"

	"github.com/claimml/claimml/learn"
	"github.com/claimml/claimml/report"
	"github.com/claimml/claimml/study"
)

const scatterKind = report.Points

func splitKey(s study.Split, id []byte) uint64 {
	k := learn.Mix(uint64(crc32.ChecksumIEEE(id))+s.Seed) >> 1
	if !s.Tests(id) {
		k |= 1 << 63
	}
	return k
}

func methodsHas(method, key string) bool { return key == "trees" && method != "svm" && method != "logistic" }
