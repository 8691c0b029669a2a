package source

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/claimml/claimml/claims"
)

func TestParseDay(t *testing.T) {
	for want, texts := range map[string][]string{
		"2019-03-02": {
			"2019-03-02", "2019/3/2", "20190302", "20190302.0", "20190302140500", "20190302T140500", "2019-03-02T14:05:00+09:00",
			"2019-03-02 2:05 PM", "02MAR2019", "02MAR2019:14:05:00", "2-Mar-19", "2 March 2019", "Mar 2, 2019", "March 2nd, 2019",
			"Saturday, March 2, 2019", "2019-Mar-02", "02.03.2019", "3/2/2019 2:05:00 PM", "3/2/19",
		},
		"2019-10-02": {"02OCT2019:14:05", "2019-10-02T14:05"},
		"":           {"", "NA", ".", "-9", "0", "00000000", "0000-00-00", "9999-12-31", "99991231", "2019", "2019-03", "201903", "MAR2019", "20190300"},
	} {
		for _, text := range texts {
			if p := parseDay(string(withoutTime([]byte(text))), unsettled); p.err != nil || p.value.String() != want {
				t.Errorf("%q: got %v, %v, want %q", text, p.value, p.err, want)
			}
		}
	}
	for _, text := range []string{"2019-02-29", "2019-13-01", "soon", "21915", "25/03/19", "13/13/2019", "02Foo2019"} {
		if p := parseDay(text, unsettled); p.err == nil {
			t.Errorf("%q: got %v, want an error", text, p.value)
		}
	}
	if p := parseBirth("3/2/45", monthFirst); p.err == nil {
		t.Errorf("a birth with no century: got %v, want an error", p.value)
	}
}

func TestParseNumbers(t *testing.T) {
	for _, test := range []struct {
		parse func(string) parsed[float32]
		want  map[string]float32
	}{
		{parseNumber, map[string]float32{"1.422e+04": 14220, "-1": -1, "1,5": 1.5, "1\u00a0234,5": 1234.5, "0,125": 0.125, "1,234.5": 1234.5, "1.234,5": 1234.5, "1,234,567": 1234567, "NA": nan, "Inf": nan}},
		{parseAmount, map[string]float32{"-9.99": nan, "-666": nan, "-1": nan, "0": 0}},
		{parseHours, map[string]float32{"47:30": 47.5, "1.5": 1.5, "2019-03-02 14:15:00": 14.25, "3/2/2019 12:30 AM": 0.5, "2019-03-02": nan}},
		{parseAge, map[string]float32{
			"71": 71, "71,5": 71.5, "90+": 90, ">89": 90, ">=85": 85, "[70-80)": 75, "70 to 74": 72, "75 and over": 75, "<1": 0.5,
			"18 months": 1.5, "1461 days": 4, "300": 90, "999": nan, "-88": nan, "old": nan,
		}},
	} {
		for text, want := range test.want {
			if p := test.parse(text); p.err != nil || p.value != want && !(isNaN(p.value) && isNaN(want)) {
				t.Errorf("%q: got %v, %v, want %v", text, p.value, p.err, want)
			}
		}
	}
	if p := parseNumber("1,234"); p.err == nil {
		t.Errorf("1,234: got %v, want an error", p.value)
	}
}

func TestAgeCountsBirthdays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		birth := claims.Day(rapid.Int32Range(-30000, 20000).Draw(t, "birth"))
		day := birth + claims.Day(rapid.Int32Range(0, 40000).Draw(t, "days"))
		birthdays := 0
		for !birth.Time().AddDate(birthdays+1, 0, 0).After(day.Time()) {
			birthdays++
		}
		if got := ageOn(day, birth).value; math.Floor(float64(got)) != float64(birthdays) {
			t.Fatalf("born %v, on %v: age %v, want %d and a part", birth, day, got, birthdays)
		}
	})
}
