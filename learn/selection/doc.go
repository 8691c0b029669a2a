// Package selection picks the columns that tell cases from controls, by the five methods of Kural
// and others (2023): chi-square, recursive elimination, logistic coefficients, forest importance
// and leaf-wise boosting.
//
// [Select] runs each method on the training rows of every fold of a repeated stratified K-fold
// split, and keeps the columns that the method put at the top most often. The methods' choices are
// then joined by [Result.Union] or, more strictly, by [Result.WithVotes], and those of several
// cohorts by [Intersection].
//
// Selection sees labels, so it must see training rows only. Its result depends on the data, the
// options and the seed, never on the number of threads.
package selection
