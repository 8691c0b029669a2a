package codes

// Describe returns the description of a code, or of a group that [Vocab.Groups] gave for the level,
// or "" if no table has one.
func (v *Vocab) Describe(level Level, c Code) string {
	if level == LevelChapter {
		return chapterTitle(c)
	}
	for _, p := range v.descriptions[c.System] {
		for _, text := range p.list().at(keyOf(c)).all() {
			return text
		}
	}
	return ""
}
