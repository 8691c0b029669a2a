// Package table reads files as tables of text cells, and writes CSV and Parquet.
//
// [Walk] lists the members of files, folders and archives. [Open] reads a member's header,
// whatever its format: delimited or fixed-width text, Parquet, xlsx, SAS7BDAT or SAS transport.
// [Table.Scan] then streams the chosen columns in blocks, which are parsed on all cores and merged
// in file order. Neither a member nor a table holds a file open, so neither needs closing.
//
// Every cell is text with no blanks round it, and a missing value is empty. Typed files are spelled
// one way: numbers as the shortest plain decimal, dates as 2019-03-02, times as
// 2019-03-02 14:05:00, truth values as true and false. A whole number too large for its
// floating-point type to have kept exactly is spelled 9.007199254740992E+15, so that it cannot
// pass for an id.
//
// The package knows nothing of claims.
package table
