// Package cases finds the true cases of an outcome among episodes of care, with few or no charts
// reviewed, after Kural and others (2023).
//
// [Run] labels episodes by a definition's codes, hides those codes, and learns what else marks a
// case. Its final model joins that with the definition's own findings. Charts, if there are any,
// weigh the two and judge the result, never the same chart for both. docs/cases.md states the method.
package cases
