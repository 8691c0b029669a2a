// Package metrics measures how well scores predict a binary outcome, and how sure each figure is.
//
// [Rank] sorts the rows once, and every figure is then read from the [Ranking] in linear time.
// Rows may carry weights, and several may belong to one patient.
//
// Intervals are 95% intervals for the resampling of patients. They come from each patient's
// influence on the figure (the infinitesimal jackknife), which is the variance that a bootstrap
// over patients approaches. So they need no seed, and are the same bits at any thread count.
package metrics
