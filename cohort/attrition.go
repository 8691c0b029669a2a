package cohort

// An Attrition counts the patients that each step of a design leaves out, and those that it keeps.
type Attrition struct {
	steps []Step
	total int
}

// A Step is one line of an attrition table.
type Step struct {
	// Reason says why the step leaves patients out.
	Reason string
	// Excluded counts those for whom it was the first to do so, and Remaining those left after it.
	Excluded, Remaining int
}

// NewAttrition returns an attrition with a step for each reason, in order.
func NewAttrition(reasons ...string) *Attrition {
	a := &Attrition{steps: make([]Step, len(reasons))}
	for i, reason := range reasons {
		a.steps[i].Reason = reason
	}
	return a
}

// Admit counts a patient, given for each step in order whether it leaves them out, and reports
// whether none does. It panics if given more steps than there are.
func (a *Attrition) Admit(excluded ...bool) bool {
	a.total++
	for i, out := range excluded {
		if step := &a.steps[i]; out {
			step.Excluded++
			return false
		}
	}
	return true
}

// Total returns the number of patients before the first step.
func (a *Attrition) Total() int { return a.total }

// Steps returns the table so far.
func (a *Attrition) Steps() []Step {
	steps, remaining := make([]Step, len(a.steps)), a.total
	for i, step := range a.steps {
		remaining -= step.Excluded
		steps[i] = Step{step.Reason, step.Excluded, remaining}
	}
	return steps
}
