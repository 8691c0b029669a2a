// Package forest fits random forests (Breiman, 2001): CART trees on bootstrap samples, with Gini
// splits on a few columns drawn at each node.
//
// It is built for rows that have few of many flags. A node is a bit set over the bootstrap's draws,
// each flag is another, and a candidate split is judged by counting the bits that they share.
package forest
