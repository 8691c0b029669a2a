package report

import (
	"cmp"
	"slices"
)

// A Group is one row of a table of counts: a set of records, parted among the table's columns.
type Group struct {
	// Records has one count for each column.
	Records []int
	// Where a patient may have several records, Patients counts the patients behind each of
	// Records, and AllPatients those behind the whole row. The rule then judges these, so that a
	// few patients with many records stay hidden. Nil means a patient for each record.
	Patients    []int
	AllPatients int
}

func (g Group) patients() (byColumn []int, all int) {
	if g.Patients == nil {
		return g.Records, sum(g.Records)
	}
	return g.Patients, g.AllPatients
}

// A Crosstab is a table of counts with its totals, all safe to show together.
type Crosstab struct {
	// Cells is indexed by row and then column. A row's cells are all shown or all suppressed.
	Cells         [][]Count
	Rows, Columns []Count
	Total         Count
}

// Parts returns counts that sum to a total that may be shown. If any is small, then the smallest
// others are suppressed too, until what is suppressed is no small count either.
func (r Rule) Parts(counts ...int) []Count {
	parts := make([]Count, len(counts))
	for i, hidden := range r.hideParts(counts) {
		parts[i] = count(counts[i], hidden)
	}
	return parts
}

func (r Rule) hideParts(counts []int) []bool {
	rows := make([][]int, len(counts))
	for i := range counts {
		rows[i] = counts[i : i+1]
	}
	hidden := make([]bool, len(counts))
	r.hideRows(rows, hidden)
	return hidden
}

// Cross returns the counts of disjoint groups, each with the same columns, and their totals.
// No small count follows from what it shows: neither a cell, nor the sum of the hidden cells of a
// row or column. Which row totals are shown depends on the row totals alone, so tables that part
// the same groups by different columns agree, and cannot be set against each other.
func (r Rule) Cross(groups []Group) Crosstab {
	if len(groups) == 0 {
		return Crosstab{}
	}
	patients, totals := make([][]int, len(groups)), make([]int, len(groups))
	columns := make([]int, len(groups[0].Records))
	columnPatients := make([]int, len(columns))
	for i, group := range groups {
		patients[i], totals[i] = group.patients()
		add(columns, group.Records)
		add(columnPatients, patients[i])
	}
	hiddenTotals := r.hideParts(totals)
	hidden := slices.Clone(hiddenTotals)
	r.hideRows(patients, hidden)

	table := Crosstab{Total: count(sum(columns), r.Small(sum(totals)))}
	hideColumns := table.Total.suppressed || r.Small(columnPatients...)
	table.Columns = counts(columns, hideColumns)
	for i, group := range groups {
		table.Rows = append(table.Rows, count(sum(group.Records), hiddenTotals[i]))
		table.Cells = append(table.Cells, counts(group.Records, hidden[i]))
	}
	return table
}

// hideRows hides each row with a small cell, and then the smallest rows that it takes for no column
// of the hidden rows to sum to a small count.
func (r Rule) hideRows(rows [][]int, hidden []bool) {
	if len(rows) == 0 {
		return
	}
	pool := make([]int, len(rows[0]))
	var shown []int
	for i, row := range rows {
		if hidden[i] = hidden[i] || r.Small(row...); hidden[i] {
			add(pool, row)
		} else {
			shown = append(shown, i)
		}
	}
	slices.SortStableFunc(shown, func(a, b int) int { return cmp.Compare(sum(rows[a]), sum(rows[b])) })
	// A row that is still shown has no small cell, so one pass can only mend the pool.
	for _, i := range shown {
		for column, n := range rows[i] {
			if n > 0 && r.Small(pool[column]) {
				hidden[i] = true
				add(pool, rows[i])
				break
			}
		}
	}
}

// Steps returns the counts that remain after each step of an attrition, and those that each step
// removed; removed[0] is 0. No two counts that it shows differ by a small count. It keeps the
// later of two, since the size of the final cohort is shown elsewhere.
func (r Rule) Steps(left []int) (remaining, removed []Count) {
	remaining, removed = make([]Count, len(left)), make([]Count, len(left))
	lastShown := 0
	for i, n := range slices.Backward(left) {
		remaining[i] = count(n, r.Small(n-lastShown))
		if !remaining[i].suppressed {
			lastShown = n
		}
	}
	for i := 1; i < len(left); i++ {
		removed[i] = count(left[i-1]-left[i], false).Unless(remaining[i-1], remaining[i])
	}
	return remaining, removed
}

func counts(values []int, suppressed bool) []Count {
	made := make([]Count, len(values))
	for i, n := range values {
		made[i] = count(n, suppressed)
	}
	return made
}

func add(to, values []int) {
	for i, n := range values {
		to[i] += n
	}
}

func sum(values []int) (total int) {
	for _, n := range values {
		total += n
	}
	return total
}
