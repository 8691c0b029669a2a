// Package risk finds patients who probably have a disease that their claims do not code.
//
// For each target, a patient with one of its codes is a case. Those codes are then masked, and a
// model learns the label from everything else. So a high score without the code suggests uncoded
// disease; it is no forecast. The study follows Khalilia, Chakraborty and Popescu (2011).
//
// [Run] fits and evaluates the models, and [Result.Write] writes the results folder.
package risk
