package codes

import "strings"

// A chapter is a range of categories, written as a selector writes it, and its title.
type chapter struct{ span, title string }

// chapters holds the chapters of the ICD tabular lists and the sections of HCPCS. A code is in the
// first that spans it.
var chapters = map[System][]chapter{
	ICD9CM: {
		{"001-139", "Infectious and parasitic diseases"},
		{"140-239", "Neoplasms"},
		{"240-279", "Endocrine, nutritional and metabolic diseases, and immunity disorders"},
		{"280-289", "Diseases of the blood and blood-forming organs"},
		{"290-319", "Mental, behavioral and neurodevelopmental disorders"},
		{"320-389", "Diseases of the nervous system and sense organs"},
		{"390-459", "Diseases of the circulatory system"},
		{"460-519", "Diseases of the respiratory system"},
		{"520-579", "Diseases of the digestive system"},
		{"580-629", "Diseases of the genitourinary system"},
		{"630-679", "Complications of pregnancy, childbirth and the puerperium"},
		{"680-709", "Diseases of the skin and subcutaneous tissue"},
		{"710-739", "Diseases of the musculoskeletal system and connective tissue"},
		{"740-759", "Congenital anomalies"},
		{"760-779", "Certain conditions originating in the perinatal period"},
		{"780-799", "Symptoms, signs and ill-defined conditions"},
		{"800-999", "Injury and poisoning"},
		{"E000-E999", "External causes of injury and poisoning"},
		{"V01-V91", "Factors influencing health status and contact with health services"},
	},
	ICD10CM: {
		{"A00-B99", "Certain infectious and parasitic diseases"},
		{"C00-D49", "Neoplasms"},
		{"D50-D89", "Diseases of the blood and blood-forming organs, and certain immune disorders"},
		{"E00-E89", "Endocrine, nutritional and metabolic diseases"},
		{"F01-F99", "Mental, behavioral and neurodevelopmental disorders"},
		{"G00-G99", "Diseases of the nervous system"},
		{"H00-H59", "Diseases of the eye and adnexa"},
		{"H60-H95", "Diseases of the ear and mastoid process"},
		{"I00-I99", "Diseases of the circulatory system"},
		{"J00-J99", "Diseases of the respiratory system"},
		{"K00-K95", "Diseases of the digestive system"},
		{"L00-L99", "Diseases of the skin and subcutaneous tissue"},
		{"M00-M99", "Diseases of the musculoskeletal system and connective tissue"},
		{"N00-N99", "Diseases of the genitourinary system"},
		{"O00-O9A", "Pregnancy, childbirth and the puerperium"},
		{"P00-P96", "Certain conditions originating in the perinatal period"},
		{"Q00-QA0", "Congenital malformations, deformations and genetic disorders"},
		{"R00-R99", "Symptoms, signs and abnormal findings, not elsewhere classified"},
		{"S00-T88", "Injury, poisoning and certain other consequences of external causes"},
		{"U00-U85", "Codes for special purposes"},
		{"V00-Y99", "External causes of morbidity"},
		{"Z00-Z99", "Factors influencing health status and contact with health services"},
	},
	ICD9PCS: {
		{"00-00", "Procedures and interventions, not elsewhere classified"},
		{"01-05", "Operations on the nervous system"},
		{"06-07", "Operations on the endocrine system"},
		{"08-16", "Operations on the eye"},
		{"17-17", "Other miscellaneous diagnostic and therapeutic procedures"},
		{"18-20", "Operations on the ear"},
		{"21-29", "Operations on the nose, mouth and pharynx"},
		{"30-34", "Operations on the respiratory system"},
		{"35-39", "Operations on the cardiovascular system"},
		{"40-41", "Operations on the hemic and lymphatic system"},
		{"42-54", "Operations on the digestive system"},
		{"55-59", "Operations on the urinary system"},
		{"60-64", "Operations on the male genital organs"},
		{"65-71", "Operations on the female genital organs"},
		{"72-75", "Obstetrical procedures"},
		{"76-84", "Operations on the musculoskeletal system"},
		{"85-86", "Operations on the integumentary system"},
		{"87-99", "Miscellaneous diagnostic and therapeutic procedures"},
	},
	HCPCS: {
		{"00100-01999", "Anesthesia"},
		{"10000-19999", "Surgery: skin and breast"},
		{"20000-29999", "Surgery: bones, joints and muscles"},
		{"30000-32999", "Surgery: respiratory"},
		{"33000-39999", "Surgery: heart, vessels, blood and chest"},
		{"40000-49999", "Surgery: digestive"},
		{"50000-59999", "Surgery: urinary, genital and maternity"},
		{"60000-69999", "Surgery: endocrine, nerves, eye and ear"},
		{"70000-79999", "Radiology"},
		{"80000-89999", "Pathology and laboratory"},
		{"90000-99199", "Medicine"},
		{"99200-99499", "Evaluation and management"},
		{"99500-99999", "Home and medication services"},
		{"0000F-9999F", "Performance measures"},
		{"0000T-9999T", "Emerging technology"},
		{"0000U-9999U", "Proprietary laboratory analyses"},
		{"A0000-A9999", "Transport and supplies"},
		{"B0000-B9999", "Enteral and parenteral therapy"},
		{"C0000-C9999", "Hospital outpatient items"},
		{"D0000-D9999", "Dental procedures"},
		{"E0000-E9999", "Durable medical equipment"},
		{"G0000-G9999", "Procedures and professional services"},
		{"H0000-H9999", "Behavioral health services"},
		{"J0000-J9999", "Administered drugs"},
		{"K0000-K9999", "Temporary equipment codes"},
		{"L0000-L9999", "Orthotics and prosthetics"},
		{"M0000-M9999", "Other medical services"},
		{"P0000-P9999", "Laboratory services and blood products"},
		{"Q0000-Q9999", "Temporary codes"},
		{"R0000-R9999", "Portable radiology"},
		{"S0000-S9999", "Private payers' codes"},
		{"T0000-T9999", "State Medicaid codes"},
		{"U0000-U9999", "Coronavirus tests"},
		{"V0000-V9999", "Vision and hearing services"},
	},
}

// pcsChapters titles the body systems of ICD-10-PCS's medical and surgical section, and its other
// sections.
var pcsChapters = map[string]string{
	"00": "Central nervous system and cranial nerves", "01": "Peripheral nervous system",
	"02": "Heart and great vessels", "03": "Upper arteries", "04": "Lower arteries",
	"05": "Upper veins", "06": "Lower veins", "07": "Lymphatic and hemic systems", "08": "Eye",
	"09": "Ear, nose, sinus", "0B": "Respiratory system", "0C": "Mouth and throat",
	"0D": "Gastrointestinal system", "0F": "Hepatobiliary system and pancreas", "0G": "Endocrine system",
	"0H": "Skin and breast", "0J": "Subcutaneous tissue and fascia", "0K": "Muscles", "0L": "Tendons",
	"0M": "Bursae and ligaments", "0N": "Head and facial bones", "0P": "Upper bones", "0Q": "Lower bones",
	"0R": "Upper joints", "0S": "Lower joints", "0T": "Urinary system", "0U": "Female reproductive system",
	"0V": "Male reproductive system", "0W": "Anatomical regions, general",
	"0X": "Anatomical regions, upper extremities", "0Y": "Anatomical regions, lower extremities",
	"1": "Obstetrics", "2": "Placement", "3": "Administration", "4": "Measurement and monitoring",
	"5": "Extracorporeal or systemic assistance and performance", "6": "Extracorporeal or systemic therapies",
	"7": "Osteopathic", "8": "Other procedures", "9": "Chiropractic", "B": "Imaging", "C": "Nuclear medicine",
	"D": "Radiation therapy", "F": "Physical rehabilitation and diagnostic audiology", "G": "Mental health",
	"H": "Substance abuse treatment", "X": "New technology",
}

// chapterOf returns the chapter of a well-formed code, or "".
func chapterOf(c Code) string {
	if c.System == ICD10PCS {
		for _, prefix := range []string{c.Value[:2], c.Value[:1]} {
			if pcsChapters[prefix] != "" {
				return prefix
			}
		}
	}
	for _, ch := range chapters[c.System] {
		low, high, _ := strings.Cut(ch.span, "-")
		if (item{c.System, rangeItem, low, high}).between(c.Value) {
			return ch.span
		}
	}
	return ""
}

func chapterTitle(c Code) string {
	if c.System == ICD10PCS {
		return pcsChapters[c.Value]
	}
	for _, ch := range chapters[c.System] {
		if ch.span == c.Value {
			return ch.title
		}
	}
	return ""
}
