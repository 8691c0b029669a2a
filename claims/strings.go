package claims

// Strings is a column of text in two allocations. The zero value is empty.
type Strings struct {
	// Text holds the values end to end; value i ends at Ends[i].
	Text []byte
	Ends []uint32
}

// Len returns the number of values.
func (s *Strings) Len() int { return len(s.Ends) }

// Bytes returns value i without copying it.
func (s *Strings) Bytes(i int) []byte {
	if i == 0 {
		return s.Text[:s.Ends[0]]
	}
	return s.Text[s.Ends[i-1]:s.Ends[i]]
}

// At returns value i.
func (s *Strings) At(i int) string { return string(s.Bytes(i)) }

// Append adds a value at the end.
func (s *Strings) Append(value []byte) {
	s.Text = append(s.Text, value...)
	s.Ends = append(s.Ends, uint32(len(s.Text)))
}
