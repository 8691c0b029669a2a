package simulate

import "github.com/claimml/claimml/claims"

// A Kind is what an episode of [Anaphylaxis] truly was. Where several meet, the highest stands.
type Kind uint8

// The kinds. The last two are the true cases.
const (
	OrdinaryCare Kind = iota
	Vaccination
	// Mimic is an allergy, hives or swelling with no code for anaphylaxis.
	Mimic
	// FollowUp is a visit after a case, which often carries the case's code.
	FollowUp
	// Miscoded is a mild reaction, or a history of one, that is coded as anaphylaxis.
	Miscoded
	UncodedCase
	CodedCase
)

func (k Kind) String() string {
	return [...]string{"ordinary care", "vaccination", "mimic", "follow-up", "miscoded", "uncoded case", "coded case"}[k]
}

// IsCase reports whether the episode was anaphylaxis.
func (k Kind) IsCase() bool { return k >= UncodedCase }

// A bill lists what may be billed, in three systems. Each item is codes, of which one is chosen with
// falling chances, and after a colon the chance that any is billed; with no colon, one always is.
type bill struct{ icd10cm, hcpcs, icd10pcs string }

// A scene is one way in which a kind of episode may go.
type scene struct {
	// weight is its share among the scenes of its kind.
	weight  float64
	setting claims.Setting
	bill
}

// The codes that say anaphylaxis: of any cause, and after a vaccine.
const (
	anaphylaxisCodes = "T782XXA|T886XXA|T7800XA|T7801XA|T7802XA|T7805XA|T7809XA|T8059XA"
	afterVaccineCode = "T8052XA|T782XXA"
)

// caseScenes are true anaphylaxis, but for its code. Hospitals bill their drugs. An office seldom
// bills its epinephrine, but it does bill the injection.
var caseScenes = []scene{
	{.58, claims.Emergency, bill{
		icd10cm: "L500|L509:.3 T783XXA:.22 R0602|R0600:.3 R061|J9801|R062:.2 I959:.16 R220|R221:.14 R000:.14 R112:.08 T63441A|T360X5A|T39315A|T508X5A:.3 Z91010|Z880|Z91030:.2",
		hcpcs:   "99285|99291|99284 J0171:.56 J1200:.62 J2930|J1100:.64 S0028:.42 96374:.7 96375:.6 96372:.5 96361|96360:.42 J7030:.42 94640:.16 93005:.3 G0378:.18",
	}},
	{.17, claims.Inpatient, bill{
		icd10cm:  "I959:.4 J9601|J9600:.3 T783XXA:.28 R061|J9801:.18 R579:.14 E872:.14 L500:.14 R000:.12 I469:.04 T360X5A|T508X5A|T451X5A|T39315A:.45",
		hcpcs:    "99291|99223 99292:.2 31500:.12 92950:.04 J0171:.2 J1200:.14 J2930:.14",
		icd10pcs: "0BH17EZ:.14 5A1935Z|5A1945Z:.14 3E033XZ:.16 5A12012:.03",
	}},
	{.08, claims.Outpatient, bill{
		icd10cm: "L500:.25 I959:.18 R0602:.25 R061|J9801:.14 T508X5A|T451X5A:.55 R232:.14",
		hcpcs:   "Q9967|96413:.6 J0171:.5 J1200:.7 J2930|J1720:.6 96374:.62 96375:.5 96372:.4 J7030:.4",
	}},
	{.17, claims.Office, bill{
		icd10cm: "L500|L509:.3 R0602:.2 R062|J9801:.2 I959:.06 J301|J3089:.3 R232:.1",
		hcpcs:   "99215|99214 96372:.86 J0171:.3 J1200:.25 J1100|J2930:.3 95117|95115:.3 94640:.14 99058:.16 A0427:.2",
	}},
}

// uncodedAs is what a case is called when it is not called anaphylaxis.
var uncodedAs = bill{icd10cm: "T7840XA|T783XXA|T887XXA|T7849XA|L500|R55"}

// miscodedScenes get a code for anaphylaxis too.
var miscodedScenes = []scene{
	{.44, claims.Emergency, bill{
		icd10cm: "L500|L509:.4 L299:.2 R21:.2 F419|F410:.12 R0602:.08 Z91010|Z880:.25 T63441A:.12",
		hcpcs:   "99283|99284|99282 J0171:.16 J1200:.3 J2930|J1100:.25 Q0163:.3 J7512:.35 96374:.22 96372:.16 S0028:.1",
	}},
	{.08, claims.Inpatient, bill{icd10cm: "A419|J189|I214 I959:.25 Z880|Z888:.6 Z87892:.3", hcpcs: "99223|99222"}},
	{.08, claims.Outpatient, bill{icd10cm: "Z87892:.3 Z91010|Z880:.5", hcpcs: "G0463 86003:.5 83520:.25 36415:.6 J1200:.1"}},
	{.40, claims.Office, bill{
		icd10cm: "Z91010|Z91030|Z91013:.6 J301|J3089:.35 Z87892:.2 Z760:.15",
		hcpcs:   "99213|99204|99214 95004:.4 95076:.1 86003:.2 J0171:.16 96372:.04 J1200:.05",
	}},
}

var followUpScenes = []scene{
	{.85, claims.Office, bill{
		icd10cm: "Z09:.25 Z91010|Z880|Z91030:.45 J301:.15",
		hcpcs:   "99214|99213|99204|99495 95004:.3 86003:.25 83520:.15 36415:.3 J0171:.08 96372:.02",
	}},
	{.15, claims.Outpatient, bill{icd10cm: "Z09:.25 Z91010|Z880:.45", hcpcs: "G0463 86003:.4 83520:.3 36415:.5"}},
}

// laterCare is what a follow-up is called when it is coded rightly.
var laterCare = bill{icd10cm: "T782XXD|Z87892|T886XXD"}

var mimicScenes = []scene{
	{.32, claims.Emergency, bill{
		icd10cm: "T7840XA|L500|L509|T783XXA|T887XXA|T360X5A|T7849XA R21:.2 L299:.2 R220:.1 R0602:.05 I959:.01 T63441A:.1 Z880|Z91010:.15",
		hcpcs:   "99283|99284|99282 J1200:.25 J2930|J1100:.25 Q0163:.3 J7512:.35 96374:.2 96375:.1 96372:.14 S0028:.1 J0171:.025",
	}},
	{.05, claims.Inpatient, bill{
		icd10cm: "T783XXA|T887XXA|T360X5A|T451X5A T464X5A:.3 N179|E860|J189:.6 I959:.08", hcpcs: "99223|99222 31500:.02", icd10pcs: "0BH17EZ:.02",
	}},
	{.08, claims.Outpatient, bill{icd10cm: "L500|T7840XA|T887XXA|L509 L299:.2", hcpcs: "G0463 J1200:.15 86003:.2 36415:.3"}},
	{.55, claims.Office, bill{
		icd10cm: "L509|T7840XA|L500|T783XXA|T7849XA L299:.2 R21:.2 J301:.15",
		hcpcs:   "99213|99214|99203 96372:.08 J1100|J3301:.07 95004:.12 86003:.08 J0171:.01",
	}},
}

// lookalikeScenes are ordinary care that shares treatments with anaphylaxis.
var lookalikeScenes = []scene{
	{.62, claims.Office, bill{icd10cm: "J301|J3089|J309", hcpcs: "95117|95115 95165:.15"}},
	{.2, claims.Emergency, bill{
		icd10cm: "J45901|J441|J050 R0602:.4 R062|J9801|R061:.3",
		hcpcs:   "99284|99285 94640:.8 J2930|J1100:.55 96374:.45 J7512:.3 J0171:.05",
	}},
	{.1, claims.Emergency, bill{icd10cm: "G43909|R519 R112:.4", hcpcs: "99284 J1200:.6 J1885:.6 96374:.8 96375:.7 J7030:.6 96361:.5"}},
	{.06, claims.Outpatient, bill{icd10cm: "H2511|H2512|K635", hcpcs: "66984|45385 J0171:.35 J2250:.6 J7120:.4"}},
	{.02, claims.Inpatient, bill{
		icd10cm: "I469|R6521 J9601:.6 I959:.3", hcpcs: "99291 92950:.4 31500:.5 J0171:.25", icd10pcs: "5A12012:.4 0BH17EZ:.55 5A1935Z|5A1945Z:.55 3E033XZ:.3",
	}},
}

var vaccineScenes = []scene{{1, claims.Office, bill{icd10cm: "Z23", hcpcs: "90686|90662 90471|G0008"}}}

// ordinaryBills are the services of any other visit, by setting.
var ordinaryBills = [...]bill{
	claims.Office: {hcpcs: "99213|99214|99212|99203|99215 36415:.2 80053|80061|83036:.2 85025:.1 93000:.05 81002:.05 96372:.03 J1100|J3301|J3420:.03"},
	claims.Outpatient: {
		hcpcs: "G0463 36415:.4 80053|80048:.35 85025:.3 71046|74177|70450|77067:.25 Q9967:.07 93005:.08 96413:.02 96374:.03 J1200:.01 J7030:.03",
	},
	claims.Emergency: {
		hcpcs: "99284|99285|99283|99291 85025:.6 80053|80048:.6 93005:.4 71046|70450|74177:.5 84484:.25 96374:.3 96375:.16 96361|96360:.2 " +
			"J7030:.25 J2405:.15 J1885:.1 96372:.06 J2930:.03 J1200:.02 S0028:.02 94640:.04 G0378:.06 A0427:.15",
	},
	claims.Inpatient: {
		hcpcs:    "99223|99222|99291 99232:.8 99238|99239:.8 93010:.4 71045:.4 31500:.01",
		icd10pcs: "02HV33Z|30233N1|4A023N7|0DJ08ZZ|5A1D70Z|0SRC0J9:.4 5A1935Z|5A1945Z|5A09357:.05 0BH17EZ:.02 3E033XZ:.01",
	},
}
