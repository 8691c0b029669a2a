package source

import (
	"context"
	"errors"
	"math"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/internal/memory"
	"github.com/claimml/claimml/internal/parallel"
)

const (
	patientsPerJob = 8192
	// releaseBytes is about how much memory merged pieces may hold before it goes back to the system,
	// so that the data is never held twice.
	releaseBytes = 64 << 20
)

// A builder merges pieces into a table. Jobs of whole patients run on all cores, and are appended to
// the table in order.
type builder struct {
	pieces   []*piece
	grouping grouping
	has      shape
	kinds    []codeKind // by code
	renumber bool       // patients get their number for an id

	table   *claims.Table
	lastJob []int // the last job that needs each piece
	merged  int   // how many pieces are gone
	garbage int
}

// A shape says how large the table can be, and which optional columns it can have.
type shape struct {
	runs, events                      int
	patientText, idText, providerText int
	date, setting, age, weight        bool
	ownDate, end, value, time, link   bool
}

// detailed reports whether an event can be more than a code on its row's date.
func (s *shape) detailed() bool { return s.ownDate || s.end || s.value || s.time || s.link }

func (s *shape) add(p *piece) {
	s.runs += p.runs()
	s.events += p.events.Len()
	s.patientText += len(p.patients.Text)
	s.idText += len(p.encounter.Text)
	s.providerText += len(p.provider.Text)
	s.ownDate = s.ownDate || p.events.Date != nil
	s.end = s.end || p.end != nil || p.events.End != nil
	s.date = s.date || p.date != nil || s.ownDate || s.end
	s.setting = s.setting || p.setting != nil
	s.age = s.age || p.age != nil || p.birth != nil
	s.weight = s.weight || p.weight != nil
	s.value = s.value || p.events.Value != nil
	s.time = s.time || p.events.Time != nil
	s.link = s.link || p.events.Link != nil
}

// build merges the reading's pieces, and uses them up.
func (r *reading) build(ctx context.Context) (*claims.Table, error) {
	b := &builder{pieces: r.pieces, table: r.orderDictionaries()}
	r.pieces = nil
	for _, p := range b.pieces {
		b.has.add(p)
		b.renumber = b.renumber || p.file.numbered && (p.firstRun == nil || p.file != b.pieces[0].file)
	}
	if max(b.has.runs, b.has.events, b.has.patientText, b.has.idText, b.has.providerText) >= math.MaxInt32 {
		return nil, errors.New("the data has over two billion rows, codes or bytes of ids.\nSplit it by patient, and read the parts apart")
	}
	b.table.Patients.Numbered = b.pieces[0].file.numbered
	for _, code := range b.table.Codes {
		b.kinds = append(b.kinds, kindOf(code))
	}
	b.has.setting = b.has.setting || slices.Contains(b.kinds, emergencyCare)
	b.grouping = groupByPatient(b.pieces)
	if err := r.checkJoin(b.pieces, &b.grouping); err != nil {
		return nil, err
	}
	b.reserve()

	jobs := b.planJobs()
	mergers := make([]*merger, parallel.Threads(r.options.Threads))
	err := parallel.Ordered(ctx, len(mergers), jobs, func(worker, job int) {
		if mergers[worker] == nil {
			mergers[worker] = &merger{builder: b, tallies: tallies{}}
		}
		mergers[worker].reset()
		mergers[worker].mergePatients(job*patientsPerJob, min((job+1)*patientsPerJob, b.grouping.patients()))
	}, func(worker, job int) { b.appendJob(job, &mergers[worker].out) })
	if err != nil {
		return nil, err
	}
	for _, m := range mergers {
		if m != nil {
			r.tallies.merge(m.tallies)
		}
	}
	tidy(b.table)
	if len(b.table.Encounters.Date) == 0 {
		delete(r.tallies, undated)
	}
	return b.table, nil
}

// orderDictionaries returns a table with only its dictionaries, and makes the translations lead there.
func (r *reading) orderDictionaries() *claims.Table {
	t := new(claims.Table)
	var codeIDs, raceIDs []int
	t.Codes, codeIDs = r.codes.sorted(codes.Compare)
	t.Races, raceIDs = r.races.sorted(strings.Compare)
	for _, names := range r.translations {
		for i, id := range names.codes {
			if id != claims.NoCode {
				names.codes[i] = claims.CodeID(codeIDs[id])
			}
		}
		for i, id := range names.races {
			names.races[i] = uint16(raceIDs[id])
		}
	}
	return t
}

// reserve gives the table room for the most that it can hold. Memory that is never written costs nothing.
func (b *builder) reserve() {
	has, patients := &b.has, b.grouping.patients()
	idText := has.patientText
	if b.renumber {
		idText = patients * len(strconv.Itoa(patients))
	}
	b.table.Patients.ID = roomForText(idText, patients)
	b.table.Patients.Sex = room[claims.Sex](true, patients)
	b.table.Patients.Race = room[uint16](true, patients)
	b.table.Patients.First = memory.Grow([]uint32{0}, patients)
	b.table.Encounters = claims.Encounters{
		ID:       roomForText(has.idText, has.runs),
		Date:     room[claims.Day](has.date, has.runs),
		Setting:  room[claims.Setting](has.setting, has.runs),
		Age:      room[float32](has.age, has.runs),
		Weight:   room[float32](has.weight, has.runs),
		Provider: roomForText(has.providerText, has.runs),
		First:    memory.Grow([]uint32{0}, has.runs),
	}
	b.table.Events = claims.Events{
		Code:  room[claims.CodeID](true, has.events),
		Date:  room[claims.Day](has.date, has.events),
		End:   room[claims.Day](has.end, has.events),
		Value: room[float32](has.value, has.events),
		Time:  room[float32](has.time, has.events),
		Link:  room[claims.CodeID](has.link, has.events),
	}
}

func room[T any](needed bool, n int) []T {
	if !needed {
		return nil
	}
	return memory.Grow([]T{}, n)
}

func roomForText(bytes, n int) claims.Strings {
	return claims.Strings{Text: room[byte](bytes > 0, bytes), Ends: room[uint32](bytes > 0, n)}
}

// planJobs returns the number of jobs, and notes when each piece can go.
func (b *builder) planJobs() int {
	g := &b.grouping
	jobs := (g.patients() + patientsPerJob - 1) / patientsPerJob
	b.lastJob = make([]int, len(b.pieces))
	for job := range jobs {
		for _, ref := range g.segments[g.first[job*patientsPerJob]:g.first[min((job+1)*patientsPerJob, g.patients())]] {
			b.lastJob[ref.piece] = job
		}
	}
	return jobs
}

func (b *builder) appendJob(job int, part *claims.Table) {
	appendPart(b.table, part)
	for ; b.merged < len(b.pieces) && b.lastJob[b.merged] <= job; b.merged++ {
		p := b.pieces[b.merged]
		b.garbage += 4*p.events.Len() + 32*p.runs()
		b.pieces[b.merged] = nil
	}
	if b.garbage > releaseBytes {
		b.garbage = 0
		debug.FreeOSMemory()
	}
}

// appendPart appends a job's patients. The part's First columns lack their leading zero.
func appendPart(t, part *claims.Table) {
	p, e, v := &t.Patients, &t.Encounters, &t.Events
	encounters := e.Len()
	appendText(&p.ID, p.Len(), part.Patients.ID, len(part.Patients.First))
	p.Sex = append(p.Sex, part.Patients.Sex...)
	p.Race = append(p.Race, part.Patients.Race...)
	p.First = appendShifted(p.First, part.Patients.First, encounters)

	appendText(&e.ID, encounters, part.Encounters.ID, len(part.Encounters.First))
	appendText(&e.Provider, encounters, part.Encounters.Provider, len(part.Encounters.First))
	e.Date = append(e.Date, part.Encounters.Date...)
	e.Setting = append(e.Setting, part.Encounters.Setting...)
	e.Age = append(e.Age, part.Encounters.Age...)
	e.Weight = append(e.Weight, part.Encounters.Weight...)
	e.First = appendShifted(e.First, part.Encounters.First, v.Len())

	v.Code = append(v.Code, part.Events.Code...)
	v.Date = append(v.Date, part.Events.Date...)
	v.End = append(v.End, part.Events.End...)
	v.Value = append(v.Value, part.Events.Value...)
	v.Time = append(v.Time, part.Events.Time...)
	v.Link = append(v.Link, part.Events.Link...)
}

// appendText appends a part of n values to a column of before values. Either is empty if it has no text.
func appendText(column *claims.Strings, before int, part claims.Strings, n int) {
	if len(column.Text)+len(part.Text) == 0 {
		return
	}
	for column.Len() < before {
		column.Append(nil)
	}
	column.Ends = appendShifted(column.Ends, part.Ends, len(column.Text))
	column.Text = append(column.Text, part.Text...)
	for column.Len() < before+n {
		column.Append(nil)
	}
}

func appendShifted(to, offsets []uint32, shift int) []uint32 {
	to = append(to, offsets...)
	added := to[len(to)-len(offsets):]
	for i := range added {
		added[i] += uint32(shift)
	}
	return to
}
