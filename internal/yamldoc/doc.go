// Package yamldoc reads the YAML files that users write, so that every error has its line.
//
// Scalars stay text, so 042 and 42 differ, and the size of a document is limited.
package yamldoc
