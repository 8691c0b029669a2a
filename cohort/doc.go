// Package cohort says which patients meet a definition and when, and how long they were followed.
//
// A [Definition] is a selector, or a YAML file of code sets and rules as docs/definitions.md
// describes. [Definition.Evaluate] applies it to a table. A match is dated on the day when all that
// it rests on was known, so no later event changes whether a definition was met by a day.
//
// For forecasts, [Survey] and [Follow] give enrolment, death and the end of follow-up, [Weights]
// makes up for patients who were lost, and an [Attrition] counts those left out at each step.
package cohort
