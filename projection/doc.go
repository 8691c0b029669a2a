// Package projection draws rows of flags as points in the plane, so that rows with similar flags
// lie near each other: by principal components, t-SNE, metric multidimensional scaling or Sammon
// mapping. The distance between two rows is Euclidean: the root of the number of flags that only
// one of them has.
//
// Identical rows share a point. All methods but [PCA] count them once, and weigh every pair of
// distinct rows exactly at every step, so they take at most [MaxRows] of them.
//
// A map depends on the rows, the options and the seed, never on the number of threads.
package projection
