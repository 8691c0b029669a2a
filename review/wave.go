package review

import (
	"errors"
	"fmt"
	"slices"
)

// A Wave is one draw of charts. It keeps every episode's stratum, so it stays valid when the study
// is run again and its scores and flags change.
type Wave struct {
	// Number counts from 1.
	Number int
	// Outcome is that of the frame at the time.
	Outcome string
	Strata  []Stratum
	// keys are the episodes of the frame at the time, and strata has each one's index into Strata.
	keys   []key
	strata []uint8
	// drawn is in the order of the sheet, and given has the charts of the given strata.
	drawn, given []key
}

// A Stratum is a set of episodes that had one chance of being drawn.
type Stratum struct {
	// Flagged says that a rule flagged its episodes when the first wave was drawn.
	Flagged bool `json:"flagged"`
	// Low and High are the least and the greatest of its scores.
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// Episodes counts those that no earlier wave had drawn, and Charts those that this one drew.
	// Their ratio is that chance.
	Episodes int `json:"episodes"`
	Charts   int `json:"charts"`
	// Given says that its charts were reviewed without being drawn, and so stand for themselves alone.
	Given bool `json:"given,omitempty"`
}

// A history is the waves laid against a frame.
type history struct {
	index
	// members are the episodes of the stated frame that every wave could have drawn; late counts the rest.
	members []int
	late    int
	// flagged has each episode's half, which the first wave fixes.
	flagged []bool
	// stratum has, for each wave, each episode's.
	stratum [][]uint8
	// drawnIn has the index of the wave that drew each episode or was given it, or -1.
	drawnIn []int
}

var errEmptyFrame = errors.New("the frame holds no episode to review")

func newHistory(f *Frame, waves []Wave) (*history, error) {
	n := len(f.Episodes)
	h := &history{index: f.index(), flagged: make([]bool, n), drawnIn: slices.Repeat([]int{-1}, n)}
	seen := make([]int, n)
	for w, wave := range waves {
		strata := make([]uint8, n)
		for i, k := range wave.keys {
			if episode, found := h.episode[k]; found {
				strata[episode] = wave.strata[i]
				seen[episode]++
			}
		}
		h.stratum = append(h.stratum, strata)
		for _, k := range slices.Concat(wave.drawn, wave.given) {
			if episode, found := h.episode[k]; found {
				h.drawnIn[episode] = w
			}
		}
	}
	for episode := range f.Episodes {
		switch {
		case f.Episodes[episode].Outside:
			continue
		case seen[episode] < len(waves):
			h.late++
			continue
		case len(waves) == 0:
			h.flagged[episode] = f.flagged(episode)
		default:
			h.flagged[episode] = waves[0].Strata[h.stratum[0][episode]].Flagged
		}
		h.members = append(h.members, episode)
	}
	if len(h.members) == 0 && h.late > 0 {
		return nil, errors.New("the stored charts were drawn from other episodes than the study's.\n" +
			"Run the study on the claims that they came from, or give this one a folder of its own")
	} else if len(h.members) == 0 {
		return nil, errEmptyFrame
	}
	if len(waves) > 0 && waves[0].Outcome != f.Outcome && h.flagsOthers(f) {
		return nil, fmt.Errorf("the stored charts were drawn for %s, and the study is now of %s.\n"+
			"Give each outcome a folder of its own", waves[0].Outcome, f.Outcome)
	}
	return h, nil
}

// flagsOthers tells another outcome from a refined definition, which keeps most of the flags.
func (h *history) flagsOthers(f *Frame) bool {
	var then, now, both int
	for _, episode := range h.members {
		was, is := indicator(h.flagged[episode]), indicator(f.flagged(episode))
		then, now, both = then+was, now+is, both+was*is
	}
	return 2*both < min(then, now)
}

// sampled reports whether a wave drew an episode at random.
func (h *history) sampled(episode int, waves []Wave) bool {
	w := h.drawnIn[episode]
	return w >= 0 && !waves[w].Strata[h.stratum[w][episode]].Given
}

// half returns the members that are flagged, or those that are not.
func (h *history) half(flagged bool) []int {
	return slices.DeleteFunc(slices.Clone(h.members), func(episode int) bool { return h.flagged[episode] != flagged })
}
