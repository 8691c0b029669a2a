// Package risk finds patients who probably have a disease that their claims do not code or, given a
// horizon, who will be diagnosed with it.
//
// For each target, a patient with one of its codes is a case. Those codes are then masked, and a
// model learns the label from everything else. So a high score without the code suggests uncoded
// disease; it is no forecast. The study follows Khalilia, Chakraborty and Popescu (2011).
//
// A forecast gives each patient an index day, leaves out those who have the target by then, takes
// its features from the look-back, and follows everyone for the horizon. Death is a competing
// event, and patients who leave are made up for by weights. docs/forecasts.md has the rules.
//
// [Run] fits and evaluates the models, and [Result.Write] writes the results folder.
// [Evaluate] replays a saved model on other data, and may recalibrate it.
package risk
