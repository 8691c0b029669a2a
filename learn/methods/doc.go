// Package methods is the registry of learners: it turns a method's name and settings into a
// [learn.Learner], and reads stored predictors back. A new method is one line in its table.
package methods
