package source

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/claimml/claimml/source/table"
)

// A role is what a column of the user's own extract holds.
type role struct {
	name string
	// names matches the obvious names, as [table.Fold] gives them, best first.
	names []*regexp.Regexp
	many  bool // every column that matches has the role
}

func newRole(name string, names ...string) role {
	r := role{name: strings.TrimSuffix(name, "...")}
	r.many = r.name != name
	for _, pattern := range names {
		r.names = append(r.names, regexp.MustCompile("^(?:"+pattern+")$"))
	}
	return r
}

// Parts of names.
const (
	anID   = `(id|no|nbr|num|number|key)`
	aDate  = `(date|dt|time|datetime)`
	aCode  = `(codes?|cds?)?`
	aSlot  = aCode + `\d{0,2}` + aCode
	aFirst = `(primary|prim|principal|princ|prncpal|secondary|other)?`
	aDx    = `(dx|diag|diagnosis|diagnoses|dgns)`
	aProc  = `(proc|procedure|prcdr|px)`
)

// roles lists the roles in the order in which they claim columns.
var roles = []role{
	newRole("patient", `patient|(patient|pat|pt|member|mbr|memb|person|subject|bene|beneficiary|enrollee|enrol)`+anID, `member|person|mrn`),
	newRole("encounter", `encounter|(claim|clm)`+anID, `(encounter|enc|visit|stay|admission|hadm|discharge|record)`+anID),
	newRole("date", `date`, `(admit|admission|adm|admsn)`+aDate, `(claim|clm|service|svc)?(from|start)`+aDate,
		`(service|svc|srvc|claim|clm|visit|encounter|event|fill|dispense|dispensing|rx|dx|diagnosis)`+aDate+`|dos|dateofservice`),
	newRole("end", `end`, `(discharge|disch|dschrg|dis)`+aDate, `(claim|clm|service|svc)?(thru|through|to|end)`+aDate),
	newRole("setting", `setting|caresetting`),
	newRole("place", `(pos|placeofservice)`+aCode),
	newRole("bill", `(billtype|typeofbill|tob)`+aCode),
	newRole("status", `(claim|clm)status`+aCode),
	newRole("age", `age`, `(patient|member)age|age(years|yrs|inyears|atservice|atadmission|group|band)`),
	newRole("age_months", `age(in)?months`),
	newRole("age_days", `age(in)?days`),
	newRole("birth", `(patient|member)?(dob|birth`+aDate+`|dateofbirth)`, `birthyear|yearofbirth|yob`),
	newRole("death", `dod|death`+aDate+`|dateofdeath`),
	newRole("sex", `(patient|member)?sex`+aCode, `(patient|member)?gender`+aCode),
	newRole("female", `female|isfemale`),
	newRole("race", `race`+aCode, `raceethnicity`),
	newRole("weight", `(survey|sample|sampling)(weight|wt)|discwt`),
	newRole("provider", `provider|(provider|prov)`+anID, `(provider|rendering|billing)?npi`),
	newRole("enrolled_from", `(enroll?(ment)?|elig(ibility)?|coverage)(start|from|begin|eff|effective)`+aDate+`?`),
	newRole("enrolled_to", `(enroll?(ment)?|elig(ibility)?|coverage)(end|to|thru|term)`+aDate+`?`),
	newRole("version", `(icd|icd`+aDx+`|`+aDx+`)(code)?(version|vrsn|ver|ind|indicator|flag)`+aCode+`|`+aDx+`codetype`),
	newRole("system", `system|codesystem|codetype|vocabulary`),
	newRole("code", `code`),
	newRole("icd9cm...", aFirst+`icd9(cm)?`+aDx+`?`+aSlot),
	newRole("icd10cm...", aFirst+`icd10(cm)?`+aDx+`?`+aSlot+`|i10dx\d+`),
	newRole("diagnosis...", aFirst+`(icd)?`+aDx+aSlot+`|icd`+aSlot),
	newRole("icd9pcs...", `icd9(pcs|`+aProc+`)`+aSlot),
	newRole("icd10pcs...", `icd10(pcs|`+aProc+`)`+aSlot+`|i10pr\d+`),
	newRole("procedure...", aFirst+`(icd)?`+aProc+aSlot+`|pr\d\d?`),
	newRole("hcpcs...", `(cpt4?|hcpcs|cpthcpcs)`+aSlot),
	newRole("revenue...", `rev(enue)?(center|cntr)?(code|cd)\d{0,2}|revcntr`),
	newRole("drg...", `(ms)?drg`+aCode),
	newRole("ndc...", `ndc(11)?`+aCode+`|ndc`+anID),
	newRole("rxnorm...", `(rxnorm|rxcui)`+aCode),
	newRole("atc...", `atc`+aCode),
	newRole("days", `days?(of)?(supply|suply|supp|sup)(num)?`),
	newRole("value", `value`),
	newRole("time", `time`),
	newRole("link", `link`),
	newRole("numbered", `numbered`),
	newRole("synthetic", `synthetic`),
}

// A choice is the user's word on a role.
type choice struct {
	columns []string // none, if no column has the role
	values  [][2]string
}

var valueMap = regexp.MustCompile(`^(.*):((?:[^:=,]+=[^:=,]*,?)+)$`)

// parseChoices reads entries such as patient=MEMBER_NO, diagnosis=D1,D2 and sex=GENDER:1=M,2=F.
func parseChoices(entries []string) (map[string]choice, error) {
	choices := map[string]choice{}
	for _, entry := range entries {
		name, columns, _ := strings.Cut(entry, "=")
		name = strings.ToLower(strings.TrimSpace(name))
		i := slices.IndexFunc(roles, func(r role) bool { return r.name == name })
		if i < 0 || columns == "" {
			var names []string
			for _, r := range roles {
				names = append(names, r.name)
			}
			return nil, fmt.Errorf("--column %s: give ROLE=COLUMN, as in patient=MEMBER_NO.\nThe roles are %s", entry, strings.Join(names, ", "))
		}
		c := choices[name]
		if m := valueMap.FindStringSubmatch(columns); m != nil {
			columns = m[1]
			for pair := range strings.SplitSeq(strings.TrimSuffix(m[2], ","), ",") {
				from, to, _ := strings.Cut(pair, "=")
				c.values = append(c.values, [2]string{strings.TrimSpace(from), strings.TrimSpace(to)})
			}
		}
		if columns != "none" {
			c.columns = append(c.columns, strings.Split(columns, ",")...)
		}
		choices[name] = c
	}
	return choices, nil
}

// obviousNames returns names that help to tell an extract's header from its title rows.
func obviousNames(entries []string) []string {
	names := strings.Fields("patient_id member_id person_id claim_id encounter_id svc_date service_date date " +
		"age sex gender dob birth_date dx dx1 dx2 diag1 diagnosis diagnosis_code icd_code ndc cpt hcpcs")
	choices, _ := parseChoices(entries)
	for _, c := range choices {
		names = append(names, c.columns...)
	}
	return names
}

// A sheet is what was made of one header: the columns of each role.
type sheet struct {
	input   *input
	columns map[string][]string
	choices map[string]choice
	spare   []string // the columns with no role
	doubt   string   // a question that the user must answer
}

func (s *sheet) has(role string) bool { return len(s.columns[role]) > 0 }

// recognise gives roles to a file's columns: first as the user chose, then by their names.
func recognise(in *input, choices map[string]choice) *sheet {
	s := &sheet{input: in, columns: map[string][]string{}, choices: map[string]choice{}}
	taken := make([]bool, len(in.header.columns))
	take := func(role string, column int) {
		s.columns[role], taken[column] = append(s.columns[role], in.header.columns[column].Name), true
	}
	for _, role := range slices.Sorted(maps.Keys(choices)) {
		for _, name := range choices[role].columns {
			for _, m := range in.header.find(name) {
				take(role, m.column)
			}
		}
		if s.has(role) || choices[role].columns == nil {
			s.choices[role] = choices[role]
		}
	}
	for _, r := range roles {
		if _, chosen := s.choices[r.name]; chosen {
			continue
		}
		for _, names := range r.names {
			if r.name != "date" && r.name != "end" && s.has(r.name) {
				break
			}
			for column, name := range in.header.folded {
				if !taken[column] && names.MatchString(name) {
					take(r.name, column)
				}
			}
		}
	}
	_, weighed := s.choices["weight"]
	for column, c := range in.header.columns {
		if !taken[column] && in.header.folded[column] == "weight" && s.has("system") && !s.has("weight") && !weighed {
			take("weight", column) // outside an event table it may be the body's
		}
		if !taken[column] && c.Name != "" {
			s.spare = append(s.spare, c.Name)
		}
	}
	s.findDoubts()
	return s
}

var mayBePatient = regexp.MustCompile(`(?i)(id|no|nbr|num|number|key)$|member|patient|person|subscriber|enrollee|client|mrn`)

// findDoubts asks who the patient is, unless that is plain. Records that were wrongly taken for patients
// would put one person on both sides of a split.
func (s *sheet) findDoubts() {
	_, chosen := s.choices["patient"]
	switch candidates := slices.DeleteFunc(slices.Clone(s.spare), func(name string) bool { return !mayBePatient.MatchString(table.Fold(name)) }); {
	case chosen:
	case len(s.columns["patient"]) > 1:
		s.doubt = fmt.Sprintf("%s may each be the patient's id.\nSay which with --column patient=%s",
			strings.Join(s.columns["patient"], " and "), shellWord(s.columns["patient"][0]))
		s.spare, s.columns["patient"] = append(s.spare, s.columns["patient"][1:]...), s.columns["patient"][:1]
	case !s.has("patient") && len(candidates) > 0:
		s.doubt = fmt.Sprintf("no column is plainly the patient's id; it may be %s.\n"+
			"Say which with --column patient=%s, or --column patient=none if each record is a patient of its own",
			strings.Join(candidates, " or "), shellWord(candidates[0]))
	}
	if s.doubt == "" && s.has("enrolled_from") != s.has("enrolled_to") {
		s.doubt = "enrolment has only one of its first and last day.\nName the other with --column enrolled_from=NAME or --column enrolled_to=NAME"
	}
}

func shellWord(name string) string {
	return cmp.Or(regexp.MustCompile(`^[\w.-]+$`).FindString(name), strconv.Quote(name))
}
