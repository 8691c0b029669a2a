// Package cli is claimml's command line. Each command has a file, and no logic of its own.
package cli
