// Package linear fits linear models to sparse rows: penalised logistic regression ([Logistic]) and
// the linear support vector machine ([SVM]). Both give a scorer that explains its scores exactly.
//
// Flags enter as they are. Numbers are put on a common scale, so that the penalty does not depend
// on their units, and a missing number has a term of its own. The stored coefficients are in the
// columns' own units.
package linear
