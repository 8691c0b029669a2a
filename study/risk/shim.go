package risk

import "github.com/claimml/claimml/report"

const scatterKind = report.Points

func methodsHas(method, key string) bool {
	return key == "trees" && method != "svm" && method != "logistic"
}
