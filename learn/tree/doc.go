// Package tree stores, scores and explains ensembles of decision trees, whichever learner grew them.
//
// Rows are scored 512 at a time: each test's outcomes for the block are one bit set, and the block
// goes down a tree as a bit set too.
package tree
