// Package report writes a study's findings as one self-contained page, with each chart as SVG and
// each table as CSV, and keeps small counts out of them.
//
// A study composes its [Document] twice: under the public [Rule], and under [Private]. Every count
// of patients, encounters or charts goes through the rule, which returns a [Count] that holds no
// number where the number must not be shown. What is computed from such a count is withheld with
// [Figure.Unless]. So a public document holds nothing to leak, in any format.
//
// All text is plain text, and is escaped for each format.
package report
