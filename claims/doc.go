// Package claims holds patients, their encounters and their coded events in memory.
//
// A [Table] is columnar, with no string or pointer for each event. Studies and models take a
// [Source], which yields tables of whole patients; small data is one table.
package claims
