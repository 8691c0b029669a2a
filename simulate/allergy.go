package simulate

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
)

const (
	// Of the true cases: those with the code, and those that are followed up. Of the follow-ups of a
	// coded case: those that carry the code again.
	codedCases, followedCases, recodedFollowUps = 0.8, 0.6, 0.6
	// For each true case.
	miscodedPerCase, mimicsPerCase = 0.27, 4.0
	// For each member, in a year.
	vaccinesPerYear, lookalikesPerYear, mimicsPerYear = 0.4, 0.15, 0.02

	// riskDays follow a vaccine, its own day included.
	riskDays = 3
	// ordinaryEpisodes is how many a member has in a year, as measured with the default settings.
	ordinaryEpisodes = 4.6

	facilities, physicians = 40, 600
)

// A claim is what one provider billed for a visit.
type claim struct {
	visit
	kind Kind
	// provider is 0 for enrolment and death; the facilities come first, and then the physicians.
	provider int
}

// An allergic is a member whose visits are billed in full, and who may have allergic reactions.
type allergic struct {
	*member
	billing *billing
	random  stream
	// casesPerYear is the rate of anaphylaxis away from any vaccine.
	casesPerYear        float64
	hospital, physician int

	claims []claim
	// billed holds the codes of the claims, and drawn those of the visit in hand.
	billed, drawn []claims.CodeID
}

func (a *Anaphylaxis) newMember() *allergic {
	const (
		episodesPerCase = 1 + followedCases + miscodedPerCase + mimicsPerCase
		vaccineExcess   = 1 + vaccinesPerYear*riskDays*(VaccineRateRatio-1)/daysInYear
	)
	return &allergic{
		member: a.population.newMember(), billing: anaphylaxisBilling(),
		casesPerYear: a.rate * ordinaryEpisodes / (1 - a.rate*episodesPerCase) / vaccineExcess,
	}
}

func (m *allergic) simulate(patient int) {
	m.member.simulate(patient)
	m.random = newStream(m.population.options.Seed, patient, forAllergy)
	m.hospital, m.physician = m.anyFacility(), m.anyPhysician()
	m.claims, m.billed = m.claims[:0], m.billed[:0]
	for _, s := range m.spans {
		m.addClaim(claim{visit: visit{day: s.from, end: s.through}}, append(m.drawn[:0], m.catalog.enrolled))
	}
	for _, v := range m.visits {
		m.drawn = append(m.drawn[:0], m.codes[v.first:v.last]...)
		m.bill(v, OrdinaryCare, ordinaryBills[v.setting])
	}
	for _, s := range m.spans {
		m.liveThrough(s)
	}
	slices.SortStableFunc(m.claims, func(a, b claim) int { return cmp.Compare(a.day, b.day) })
}

func (m *allergic) anyFacility() int  { return 1 + m.random.below(facilities) }
func (m *allergic) anyPhysician() int { return 1 + facilities + m.random.below(physicians) }

// during calls happen on the days of a Poisson process with the given yearly rate.
func (m *allergic) during(s span, perYear float64, happen func(claims.Day)) {
	days := float64(s.through - s.from + 1)
	for at := m.random.exponential() * daysInYear / perYear; at < days; at += m.random.exponential() * daysInYear / perYear {
		happen(s.from + claims.Day(at))
	}
}

func (m *allergic) liveThrough(s span) {
	coded := bill{icd10cm: anaphylaxisCodes}
	m.during(s, m.casesPerYear, func(day claims.Day) { m.react(day, coded) })
	m.during(s, vaccinesPerYear, func(day claims.Day) {
		m.play(day, Vaccination, vaccineScenes)
		m.during(span{day, day + riskDays - 1}, m.casesPerYear*(VaccineRateRatio-1), func(day claims.Day) {
			m.react(day, bill{icd10cm: afterVaccineCode})
		})
	})
	m.during(s, m.casesPerYear*miscodedPerCase, func(day claims.Day) { m.play(day, Miscoded, miscodedScenes, coded) })
	m.during(s, m.casesPerYear*mimicsPerCase+mimicsPerYear, func(day claims.Day) { m.play(day, Mimic, mimicScenes) })
	m.during(s, lookalikesPerYear, func(day claims.Day) { m.play(day, OrdinaryCare, lookalikeScenes) })
}

// react gives the member anaphylaxis, and perhaps a follow-up within five weeks.
func (m *allergic) react(day claims.Day, code bill) {
	kind, later := CodedCase, laterCare
	if !m.random.chance(codedCases) {
		kind, code = UncodedCase, uncodedAs
	} else if m.random.chance(recodedFollowUps) {
		later = code
	}
	end := m.play(day, kind, caseScenes, code)
	if m.random.chance(followedCases) {
		m.play(end+3+claims.Day(m.random.below(33)), FollowUp, followUpScenes, later)
	}
}

// play bills one of the scenes, after any principal diagnosis, and returns its last day.
func (m *allergic) play(day claims.Day, kind Kind, scenes []scene, principal ...bill) claims.Day {
	s := pickScene(&m.random, scenes)
	v := visit{day: day, end: day, setting: s.setting}
	if s.setting == claims.Inpatient {
		v.end += 1 + claims.Day(2*m.random.exponential())
	}
	m.drawn = m.drawn[:0]
	for _, b := range principal {
		m.drawn = m.billing.draw(&m.random, b, m.drawn)
	}
	m.drawn = m.billing.draw(&m.random, s.bill, m.drawn)
	// The chronic conditions are those that an earlier visit coded, as a problem list carries them on.
	if at, _ := slices.BinarySearchFunc(m.visits, day, func(v visit, day claims.Day) int { return cmp.Compare(v.end, day) }); at > 0 {
		earlier := m.visits[at-1]
		for _, id := range m.codes[earlier.first:earlier.last] {
			if m.isChronic(id) && m.random.chance(0.6) {
				m.drawn = append(m.drawn, id)
			}
		}
	}
	m.bill(v, kind, bill{})
	return v.end
}

func (m *allergic) isChronic(id claims.CodeID) bool {
	return slices.ContainsFunc(m.catalog.entries[:len(chronicConditions)], func(e entry) bool { return slices.Contains(e.codes, id) })
}

// bill makes the claims for the codes in hand, and those of one more bill. In a hospital the
// physician bills apart, with the principal diagnosis and some of the others.
func (m *allergic) bill(v visit, kind Kind, more bill) {
	if !m.claimed(v) {
		return
	}
	m.drawn = m.billing.draw(&m.random, more, m.drawn)
	c := claim{visit: v, kind: kind}
	switch v.setting {
	case claims.UnknownSetting:
		m.addClaim(c, m.drawn)
		return
	case claims.Office:
		c.provider = m.physician
		m.addClaim(c, m.drawn)
		return
	}
	var buffer [32]claims.CodeID
	physicians := buffer[:0]
	for i, id := range m.drawn {
		if m.billing.professional(id) || m.catalog.codes[id].System == codes.ICD10CM && (i == 0 || m.random.chance(0.4)) {
			physicians = append(physicians, id)
		}
	}
	if c.provider = m.hospital; m.random.chance(0.2) {
		c.provider = m.anyFacility()
	}
	m.addClaim(c, slices.DeleteFunc(m.drawn, m.billing.professional))
	// A visit that runs past midnight is billed on the next day.
	if next := (visit{day: v.day + 1, end: v.day + 1}); v.setting != claims.Outpatient && m.random.chance(0.12) && m.claimed(next) {
		c.day++
	}
	c.end, c.provider = c.day, m.anyPhysician()
	m.addClaim(c, physicians)
}

func (m *allergic) addClaim(c claim, ids []claims.CodeID) {
	slices.Sort(ids)
	c.first = len(m.billed)
	m.billed = append(m.billed, slices.Compact(ids)...)
	if c.last = len(m.billed); c.last > c.first {
		m.claims = append(m.claims, c)
	}
}

func (m *allergic) addTo(t *claims.Table, patient int) {
	var buffer [32]byte
	for _, c := range m.claims {
		m.addEncounter(t, patient, c.visit, m.billed[c.first:c.last]...)
		provider := buffer[:0]
		if c.provider > facilities {
			provider = strconv.AppendInt(append(provider, "physician-"...), int64(c.provider-facilities), 10)
		} else if c.provider > 0 {
			provider = strconv.AppendInt(append(provider, "hospital-"...), int64(c.provider), 10)
		}
		t.Encounters.Provider.Append(provider)
	}
	closePatient(t, patient, m.person)
}

func (m *allergic) appendEpisodes(episodes []Episode, patient int) []Episode {
	id, end := string(appendID(nil, patient)), claims.NoDay
	for i, c := range m.claims {
		if c.provider == 0 {
			continue
		}
		if c.day > end+1 {
			episodes = append(episodes, Episode{Patient: id, Encounter: string(appendEncounterID(nil, patient, i)), Start: c.day})
		}
		last := &episodes[len(episodes)-1]
		last.Kind, end = max(last.Kind, c.kind), max(end, c.end)
	}
	return episodes
}
