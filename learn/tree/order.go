package tree

// OrderRows returns the rows 0 to n-1 in stable order of a small key that is not negative. Learners
// order rows by length, so that the branch at the end of each row can be predicted.
func OrderRows(n int, key func(row int) int) []int32 {
	keys, ends := make([]int32, n), []int{0}
	for row := range keys {
		k := key(row)
		for len(ends) < k+2 {
			ends = append(ends, 0)
		}
		keys[row] = int32(k)
		ends[k+1]++
	}
	for k := 1; k < len(ends); k++ {
		ends[k] += ends[k-1]
	}
	order := make([]int32, n)
	for row, k := range keys {
		order[ends[k]] = int32(row)
		ends[k]++
	}
	return order
}
