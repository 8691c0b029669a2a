// Package metrics measures how well scores predict a binary outcome, and how sure each figure is.
package metrics
