package simulate

import "github.com/claimml/claimml/claims"

// A course says how a condition behaves over time.
type course uint8

const (
	chronic course = iota // lasts for life
	mild                  // passes, and is mostly seen in an office
	severe                // passes, and is mostly seen in hospital
)

// ratios are odds ratios, by the name of an earlier condition.
type ratios map[string]float64

// A condition is a disease, or a family of rare ones, and the codes that record it.
type condition struct {
	name   string
	course course
	// share is its prevalence among inpatients aged 60 who have none of the conditions in given.
	share float64
	// decade is the odds ratio for ten more years of age, and female that for women; 0 means 1.
	decade, female float64
	// only, from and below limit it to a sex and to ages; 0 means no limit.
	only        claims.Sex
	from, below int
	given       ratios
	// deadly multiplies the death rate of those who have a chronic condition; 0 means 1.
	deadly float64
	// rare spreads it thinly over its codes; otherwise the first few take nearly all.
	rare bool
	// icd9 and icd10 list its codes, commonest first, in the notation of [expand].
	icd9, icd10 string
}

// chronicConditions are in causal order. They hold the eight diseases of Khalilia, Chakraborty and
// Popescu (2011), each marked with its CCS category.
var chronicConditions = []condition{
	{name: "obesity", share: .08, decade: .9, female: 1.3, from: 8, icd9: "2780[012] V853[0-9]", icd10: "E669 E6601 E663 Z683[0-9]"},
	{name: "smoking", share: .15, decade: .8, female: .7, from: 16, deadly: 1.4, icd9: "3051 V1582", icd10: "F17210 Z87891 F17200"},
	{name: "alcohol", share: .04, decade: .75, female: .35, from: 16, deadly: 1.4, given: ratios{"smoking": 3.5}, icd9: "30500 3039[0-3]", icd10: "F1010 F102[01]"},
	{ // CCS 98
		name: "hypertension", share: .36, decade: 1.45, from: 18, given: ratios{"obesity": 2.2},
		icd9: "4019 4011", icd10: "I10",
	},
	{name: "lipids", share: .12, decade: 1.3, female: .85, from: 20, given: ratios{"hypertension": 3, "obesity": 1.6}, icd9: "272[4021]", icd10: "E785 E7800 E782 E781"},
	{ // CCS 49
		name: "diabetes", share: .1, decade: 1.2, from: 6, deadly: 1.2, given: ratios{"obesity": 2.6, "hypertension": 1.9, "lipids": 1.7},
		icd9: "25000 79029 25001", icd10: "E119 R739 E109",
	},
	{ // CCS 50
		name: "complicated diabetes", share: .03, decade: 1.05, from: 10, deadly: 1.5, given: ratios{"obesity": 2.5, "hypertension": 1.5, "lipids": 1.6},
		icd9: "25060 25002 25040 25080 25050 25062 25070 25013 25082 25042", icd10: "E1140 E1165 E1122 E11649 E11319 E1142 E1151 E1010 E1121",
	},
	{name: "neuropathy", share: .008, decade: 1.2, from: 20, given: ratios{"complicated diabetes": 35, "alcohol": 2}, icd9: "3572 3569", icd10: "G629 G609"},
	{name: "retinopathy", share: .002, decade: 1.1, from: 20, given: ratios{"complicated diabetes": 30}, icd9: "3620[12] 36210", icd10: "H3500 H3503[123]"},
	{name: "insulin use", share: .003, from: 6, given: ratios{"diabetes": 30, "complicated diabetes": 60}, icd9: "V5867", icd10: "Z794"},
	{
		name: "kidney disease", share: .055, decade: 1.4, female: .75, from: 15, deadly: 1.8, given: ratios{"complicated diabetes": 5, "diabetes": 1.8},
		icd9: "585[936425]", icd10: "N189 N1830 N18[6425]",
	},
	{name: "hypertensive kidney disease", share: .002, from: 18, given: ratios{"kidney disease": 900}, icd9: "4039[01]", icd10: "I129 I120"},
	{ // CCS 101
		name: "coronary disease", share: .09, decade: 1.55, female: .55, from: 28, deadly: 1.4,
		given: ratios{"lipids": 3, "hypertension": 1.5, "diabetes": 1.7, "complicated diabetes": 1.8, "smoking": 1.5, "kidney disease": 1.8},
		icd9:  "41401 41400 412 4139 4148 4111", icd10: "I2510 I252 I25119 I209 I255 I200",
	},
	{name: "revascularised", share: .002, from: 30, given: ratios{"coronary disease": 250}, icd9: "V458[21]", icd10: "Z955 Z951"},
	{ // CCS 114
		name: "peripheral atherosclerosis", share: .014, decade: 1.45, female: .8, from: 35, deadly: 1.4,
		given: ratios{"coronary disease": 2.5, "smoking": 2.2, "complicated diabetes": 3, "kidney disease": 1.7},
		icd9:  "4439 4402[0134] 4400", icd10: "I739 I70209 I7021[123] I700",
	},
	{name: "atrial fibrillation", share: .06, decade: 1.9, female: .75, from: 30, deadly: 1.3, given: ratios{"coronary disease": 1.5}, icd9: "4273[12]", icd10: "I4891 I480 I4820 I4892"},
	{name: "valve disease", share: .025, decade: 1.5, given: ratios{"atrial fibrillation": 2.5}, icd9: "424[01] 3970", icd10: "I340 I350 I071"},
	{
		name: "heart failure", share: .05, decade: 1.45, from: 20, deadly: 2.2,
		given: ratios{"coronary disease": 2.6, "atrial fibrillation": 3, "kidney disease": 3, "valve disease": 2.5, "obesity": 1.6},
		icd9:  "4280 4283[023] 4282[023]", icd10: "I509 I503[023] I502[023]",
	},
	{name: "cardiomyopathy", share: .01, female: .6, given: ratios{"heart failure": 12}, icd9: "4254", icd10: "I429 I420"},
	{name: "anticoagulant use", share: .015, from: 18, given: ratios{"atrial fibrillation": 14}, icd9: "V5861", icd10: "Z7901"},
	{name: "aspirin use", share: .025, decade: 1.2, from: 30, given: ratios{"coronary disease": 3.5, "lipids": 1.8}, icd9: "V5866", icd10: "Z7982"},
	{ // CCS 117
		name: "other circulatory disease", share: .05, decade: 1.3, from: 10,
		given: ratios{"coronary disease": 1.4, "atrial fibrillation": 1.6, "peripheral atherosclerosis": 1.6, "anticoagulant use": 1.4},
		icd9:  "4589 V1254 4580 4430", icd10: "I959 Z8673 I951 I7300",
	},
	{name: "lung disease", share: .07, decade: 1.35, from: 35, deadly: 1.8, given: ratios{"smoking": 4.5, "heart failure": 2}, icd9: "496 49121 4928 49120", icd10: "J449 J441 J439 J440"},
	{name: "asthma", share: .05, decade: .93, female: 1.6, from: 2, given: ratios{"obesity": 2}, icd9: "4939[02] 49320 49300", icd10: "J45909 J45901 J4520 J4540"},
	{name: "sleep apnoea", share: .018, female: .6, from: 10, given: ratios{"obesity": 9}, icd9: "32723 78057", icd10: "G4733 G4730"},
	{name: "reflux", share: .1, decade: 1.1, female: 1.2, given: ratios{"lipids": 1.7, "asthma": 1.8}, icd9: "53081 5533 53085", icd10: "K219 K449 K2270"},
	{name: "hypothyroidism", share: .045, decade: 1.35, female: 3, from: 10, icd9: "244[908]", icd10: "E039 E890 E038"},
	{name: "depression", share: .07, decade: .95, female: 1.7, from: 12, given: ratios{"alcohol": 2.2, "smoking": 1.5}, icd9: "311 2962[03] 2963[03] 3004", icd10: "F329 F339 F322 F332 F341"},
	{name: "anxiety", share: .035, decade: .93, female: 1.7, from: 10, given: ratios{"depression": 4.5}, icd9: "3000[021]", icd10: "F419 F411 F410"},
	{name: "psychosis", share: .03, decade: .78, from: 15, given: ratios{"smoking": 2.2, "alcohol": 2}, icd9: "29680 29590 29570 29530", icd10: "F319 F209 F259 F200"},
	{name: "drug use", share: .01, decade: .65, female: .7, from: 15, given: ratios{"alcohol": 6, "smoking": 3, "psychosis": 4}, icd9: "305[265]0 30400", icd10: "F1[241]10 F1120"},
	{name: "dementia", share: .01, decade: 3, from: 50, deadly: 2.2, icd9: "29420 3310 29410 29040", icd10: "F0390 G309 F0280 F0150"},
	{name: "osteoarthritis", share: .06, decade: 1.4, female: 1.4, from: 30, given: ratios{"obesity": 2}, icd9: "7159[065] 7153[65]", icd10: "M1990 M171[12] M161[12]"},
	{name: "rheumatoid arthritis", share: .008, decade: 1.2, female: 2.6, from: 18, icd9: "7140", icd10: "M069"},
	{ // CCS 206
		name: "osteoporosis", share: .004, decade: 1.9, female: 7, from: 35,
		given: ratios{"osteoarthritis": 1.8, "rheumatoid arthritis": 3, "hypothyroidism": 1.4, "lung disease": 1.6, "obesity": .5},
		icd9:  "7330[019]", icd10: "M810 M818",
	},
	{ // CCS 24
		name: "breast cancer", share: .04, decade: 1.4, only: claims.Female, from: 25, deadly: 1.4, given: ratios{"osteoporosis": 1.4},
		icd9: "V103 174[948] 2330", icd10: "Z853 C5091[912] C5041[12] D0510",
	},
	{name: "mastectomy", share: .0003, only: claims.Female, from: 25, given: ratios{"breast cancer": 500}, icd9: "V4571", icd10: "Z901[0-3]"},
	{name: "prostate cancer", share: .02, decade: 2, only: claims.Male, from: 42, icd9: "V1046 185", icd10: "Z8546 C61"},
	{name: "enlarged prostate", share: .045, decade: 2, only: claims.Male, from: 40, icd9: "6000[01]", icd10: "N40[01]"},
	{name: "lung cancer", share: .009, decade: 1.3, from: 35, deadly: 6, given: ratios{"smoking": 3, "lung disease": 3}, icd9: "162[935] V1011", icd10: "C3490 C341[12] Z85118"},
	{name: "colon cancer", share: .013, decade: 1.5, from: 30, deadly: 1.8, icd9: "V1005 153[936] 1541", icd10: "Z85038 C18[972] C20"},
	{
		name: "metastasis", share: .01, from: 20, deadly: 8, given: ratios{"lung cancer": 35, "colon cancer": 12, "breast cancer": 9, "prostate cancer": 6},
		icd9: "1977 1985 1970 1983", icd10: "C787 C7951 C7800 C7931",
	},
	{name: "liver disease", share: .015, female: .8, from: 20, deadly: 2, given: ratios{"alcohol": 9, "drug use": 3}, icd9: "571[528] 07054", icd10: "K7460 K7030 K760 B182"},
	{name: "anaemia", share: .1, decade: 1.12, female: 1.3, given: ratios{"kidney disease": 3, "metastasis": 2.5, "liver disease": 2}, icd9: "2859 2809 2852[19]", icd10: "D649 D509 D63[18]"},
	{name: "gout", share: .018, decade: 1.3, female: .4, from: 25, given: ratios{"kidney disease": 3}, icd9: "2749 27400", icd10: "M109 M1000"},
	{name: "epilepsy", share: .028, decade: .95, given: ratios{"alcohol": 2, "dementia": 1.8}, icd9: "34590 34510", icd10: "G40909 G40309"},
}

// acuteConditions follow the chronic ones, and are in causal order too.
var acuteConditions = []condition{
	{name: "birth", course: severe, share: .85, below: 1, icd9: "V300[01] V3101", icd10: "Z380[01] Z3831"},
	{name: "newborn jaundice", course: mild, share: .17, below: 1, icd9: "7746 7742", icd10: "P599 P590"},
	{name: "newborn vaccination", course: mild, share: .4, below: 1, icd9: "V053", icd10: "Z23"},
	{name: "delivery", course: severe, share: .12, decade: .5, only: claims.Female, from: 15, below: 45, icd9: "V270 V272", icd10: "Z370 Z372"},
	{
		name: "complication of delivery", course: severe, share: .005, only: claims.Female, from: 15, below: 45, given: ratios{"delivery": 1500},
		icd9: "65421 664[01]1 65971 64511 66331 64891", icd10: "O34211 O70[01] O76 O480 O6981X0 O99824",
	},
	{name: "pneumonia", course: severe, share: .05, decade: 1.15, given: ratios{"lung disease": 2.8, "heart failure": 1.7, "dementia": 2, "lung cancer": 3}, icd9: "486 5070 4829 481", icd10: "J189 J690 J159 J13"},
	{name: "urinary infection", course: mild, share: .045, decade: 1.3, female: 2, given: ratios{"dementia": 2.5, "enlarged prostate": 2}, icd9: "5990 5950 59010", icd10: "N390 N3000 N10"},
	{name: "skin infection", course: mild, share: .03, from: 1, given: ratios{"complicated diabetes": 3.5, "obesity": 2.2}, icd9: "682[6723]", icd10: "L0311[5634]"},
	{name: "foot ulcer", course: mild, share: .004, from: 30, given: ratios{"complicated diabetes": 9, "peripheral atherosclerosis": 8}, icd9: "7071[5049] 7854", icd10: "L97509 L97909 L97409 I96"},
	{name: "sepsis", course: severe, share: .02, decade: 1.1, given: ratios{"pneumonia": 4, "urinary infection": 4, "skin infection": 3}, icd9: "0389 9959[12] 03842", icd10: "A419 R652[01] A4151"},
	{name: "respiratory failure", course: severe, share: .025, given: ratios{"pneumonia": 5, "lung disease": 3, "sepsis": 4, "heart failure": 2}, icd9: "5188[14]", icd10: "J960[01] J9620"},
	{name: "kidney failure", course: severe, share: .04, decade: 1.2, given: ratios{"kidney disease": 5, "sepsis": 4.5}, icd9: "584[95]", icd10: "N17[90]"},
	{name: "dehydration", course: mild, share: .15, decade: 1.08, given: ratios{"kidney failure": 3.5, "sepsis": 2, "alcohol": 2, "birth": .1, "delivery": .1}, icd9: "27651 276[8127]", icd10: "E860 E87[615] E8720"},
	{name: "heart attack", course: severe, share: .008, from: 30, given: ratios{"coronary disease": 9, "smoking": 1.6}, icd9: "410[7419]1", icd10: "I214 I2119 I2109 I213"},
	{name: "stroke", course: severe, share: .018, decade: 1.3, from: 25, given: ratios{"hypertension": 1.8, "atrial fibrillation": 1.8}, icd9: "43491 4359 43411 431", icd10: "I639 G459 I6340 I619"},
	{name: "arrhythmia", course: mild, share: .045, decade: 1.2, given: ratios{"coronary disease": 1.6}, icd9: "42789 7850 4271", icd10: "R001 R000 I499"},
	{name: "fainting", course: mild, share: .015, decade: 1.2, from: 10, given: ratios{"other circulatory disease": 3.5}, icd9: "7802 7804", icd10: "R55 R42"},
	{name: "chest pain", course: mild, share: .035, from: 18, given: ratios{"coronary disease": 1.8, "anxiety": 1.8}, icd9: "7865[902]", icd10: "R0789 R079 R071"},
	{name: "fracture", course: severe, share: .008, decade: 1.7, female: 1.5, from: 30, given: ratios{"osteoporosis": 4.5, "dementia": 2}, icd9: "82021 8208 73313 8054", icd10: "S7214[12]A S7200[12]A S32010A"},
	{name: "bleeding", course: severe, share: .025, decade: 1.15, from: 15, given: ratios{"anticoagulant use": 2, "liver disease": 3, "anaemia": 2}, icd9: "2851 578[910]", icd10: "D62 K92[210]"},
	{name: "gallstones", course: severe, share: .025, female: 1.3, from: 15, given: ratios{"obesity": 1.6, "alcohol": 2}, icd9: "5770 574[201]0", icd10: "K8590 K80[201]0"},
	{name: "back pain", course: mild, share: .045, from: 18, given: ratios{"osteoarthritis": 1.7, "depression": 1.7}, icd9: "724[25] 72210 72402", icd10: "M5450 M549 M5126 M48061"},
	{name: "cold", course: mild, share: .02, decade: .8, given: ratios{"asthma": 2.5, "birth": .02}, icd9: "4659 4660 462 4619 3829", icd10: "J069 J209 J029 J0190 H6690"},
}
