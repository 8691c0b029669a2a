package source

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// enrolmentSteps are the steps that a table may name.
var enrolmentSteps = map[string]*enrolmentStep{"medicare-enrolment": medicareEnrolment()}

var errNoYear = errors.New("the year of enrolment is neither in a column nor in the file's name.\n" +
	"Keep the year in the name, as in DE1_0_2008_Beneficiary_Summary_File_Sample_1.csv")

var fourDigitYear = regexp.MustCompile(`(?:^|\D)((?:19|20)\d\d)(?:\D|$)`)

// yearInName returns the first year in the name of the file or its dataset, or "".
func (in *input) yearInName() string {
	m := in.member
	if year := fourDigitYear.FindStringSubmatch(m.Name + " " + m.Dataset); year != nil {
		return year[1]
	}
	return ""
}

// Where the cells of a beneficiary summary lie among the step's columns.
const (
	partAMonths = iota
	partBMonths
	hmoMonths
	partDMonths
	monthly // then, for each month, its entitlement, its HMO mark and its Part D contract
)

// medicareEnrolment reads a beneficiary summary, under the names that CMS and the Chronic Conditions
// Warehouse give its columns. Claims are complete only while a member has Parts A and B and no HMO,
// and drug claims only with Part D besides.
func medicareEnrolment() *enrolmentStep {
	anyOf := func(names ...string) *field {
		f := new(field)
		for _, name := range names {
			f.first = append(f.first, &field{column: name})
		}
		return f
	}
	step := &enrolmentStep{
		year: anyOf("RFRNC_YR", "BENE_ENROLLMT_REF_YR"),
		columns: []*field{
			anyOf("BENE_HI_CVRAGE_TOT_MONS", "A_MO_CNT"),
			anyOf("BENE_SMI_CVRAGE_TOT_MONS", "B_MO_CNT"),
			anyOf("BENE_HMO_CVRAGE_TOT_MONS", "HMO_MO_CNT"),
			anyOf("PLAN_CVRG_MOS_NUM", "PLAN_CVRG_MO_CNT", "PTD_PLAN_CVRG_MONS"),
		},
		cover: medicareCover,
	}
	for i, name := range strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEPT OCT NOV DEC") {
		short, long := fmt.Sprint(i+1), fmt.Sprintf("%02d", i+1)
		step.columns = append(step.columns,
			anyOf("MDCR_ENTLMT_BUYIN_"+short+"_IND", "MDCR_ENTLMT_BUYIN_IND_"+long, "BENE_MDCR_ENTLMT_BUYIN_IND_"+long),
			anyOf("HMO_"+short+"_IND", "HMO_IND_"+long, "BENE_HMO_IND_"+long),
			anyOf("PTD_CNTRCT_"+name+"_ID", "PTD_CNTRCT_ID_"+long))
	}
	return step
}

// medicareCover goes by the monthly marks where there are any. With counts of months alone, a year
// counts if it is covered wholly, or until death.
func medicareCover(cells []string, died time.Month) (medical, drugs months) {
	var hasEntitlements, hasContracts bool
	for month := range 12 {
		marks := cells[monthly+3*month:]
		entitlement, hmo, contract := strings.ToUpper(marks[0]), marks[1], strings.ToUpper(marks[2])
		hasEntitlements, hasContracts = hasEntitlements || entitlement != "", hasContracts || contract != ""
		// 3 and C are Parts A and B; HMO 4 is fee-for-service in a demonstration.
		if (entitlement == "3" || entitlement == "C") && (isMissing(hmo) || hmo == "0" || hmo == "4") {
			medical |= 1 << month
		}
		if len(contract) > 1 || contract != "" && !strings.ContainsAny(contract, "0NX*.") {
			drugs |= 1 << month
		}
	}
	alive := 12
	if died != 0 {
		alive = int(died)
	}
	covers := func(count string) bool { return parseAmount(count).value >= float32(alive) }
	wholeYear := months(1)<<alive - 1
	if !hasEntitlements && covers(cells[partAMonths]) && covers(cells[partBMonths]) && !(parseAmount(cells[hmoMonths]).value > 0) {
		medical = wholeYear
	}
	if !hasContracts && covers(cells[partDMonths]) {
		drugs = wholeYear
	}
	return medical, medical & drugs
}
