package claims

import (
	"reflect"
	"testing"

	"github.com/claimml/claimml/codes"
)

func TestExcerpt(t *testing.T) {
	// Patient a has the encounters {y, x}, {x} and {}; b has {y}; c has {x} and {x}.
	table := &Table{
		Codes:      []codes.Code{{Value: "x"}, {Value: "y"}},
		Patients:   Patients{ID: Strings{[]byte("abc"), []uint32{1, 2, 3}}, Sex: []Sex{Female, Female, Male}, First: []uint32{0, 3, 4, 6}},
		Encounters: Encounters{Age: []float32{10, 11, 12, 20, 30, 31}, First: []uint32{0, 2, 3, 3, 4, 5, 6}},
		Events:     Events{Code: []CodeID{1, 0, 0, 1, 0, 0}, Date: []Day{1, 2, 3, 4, 5, 6}},
	}
	want := &Table{
		Codes:      []codes.Code{{Value: "y"}},
		Patients:   Patients{ID: Strings{[]byte("ac"), []uint32{1, 2}}, Sex: []Sex{Female, Male}, First: []uint32{0, 2, 3}},
		Encounters: Encounters{Age: []float32{10, 12, 31}, First: []uint32{0, 1, 1, 1}},
		Events:     Events{Code: []CodeID{0}, Date: []Day{1}},
	}
	got := table.Excerpt([]int{0, 2}, func(_, event int) bool { return table.Events.Code[event] == 1 })
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}
