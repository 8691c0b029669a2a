// Package svm fits the support vector machine with a Gaussian (RBF) kernel. The linear one is in
// package linear.
//
// Fitting and scoring are both made of one operation: adding a row's kernel values with a panel of
// about a thousand other rows to their sums. A panel lists its rows by column, so this costs what
// the one row has, not the width of the matrix. That is about as cheap as reading the values back
// from memory, so none is cached, and memory grows with the cells alone.
package svm
