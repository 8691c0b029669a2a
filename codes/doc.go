// Package codes knows medical codes: their systems, their normal forms, the selectors that name
// sets of them, and the tables that group and describe them.
//
// [Normalize] turns text into a code's normal form, and [ParseSet] reads a selector. Everything
// that needs a table is a method of [Vocab]: [Builtin] has the ICD diagnoses' descriptions and the
// levels that follow from a code's form, and [Load] adds publishers' and users' tables to them.
package codes
