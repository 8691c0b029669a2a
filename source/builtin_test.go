package source

import (
	"fmt"
	"strings"
	"testing"
)

func TestMedicareEnrolment(t *testing.T) {
	const counts = "DESYNPUF_ID,BENE_BIRTH_DT,BENE_DEATH_DT,BENE_HI_CVRAGE_TOT_MONS,BENE_SMI_CVRAGE_TOT_MONS,BENE_HMO_CVRAGE_TOT_MONS,PLAN_CVRG_MOS_NUM"
	monthly, row := "BENE_ID,BENE_BIRTH_DT,BENE_ENROLLMT_REF_YR", "m,,2019"
	for month := range 12 {
		monthly += fmt.Sprintf(",MDCR_ENTLMT_BUYIN_IND_%02[1]d,HMO_IND_%02[1]d,PTD_CNTRCT_ID_%02[1]d", month+1)
		// Part A alone in January, an HMO in May, and Part D from April to July.
		row += "," + "133333CCCCCC"[month:month+1] + "," + "0000C0000000"[month:month+1] + "," + strings.Fields("N N N S1 S1 S1 S1 0 0 0 0 0")[month]
	}
	runExamples(t, []example{{
		name: "counts of months",
		files: files{"DE1_0_2009_Beneficiary_Summary.csv": counts + `
			whole,,,12,12,0,12
			no-d,,,12,12,0,11
			no-b,,,12,11,0,12
			hmo,,,12,12,1,12
			died,,20090301,3,3,0,0`},
		want: `
			patient,date,system,code,end,synthetic
			whole,2009-01-01,person,drug-covered,2009-12-31,1
			whole,2009-01-01,person,enrolled,2009-12-31,1
			no-d,2009-01-01,person,enrolled,2009-12-31,1
			no-b,,,,,1
			hmo,,,,,1
			died,2009-01-01,person,enrolled,2009-03-01,1
			died,2009-03-01,person,death,,1`,
	}, {
		name:  "no year",
		files: files{"summary.csv": counts + "\np,,,12,12,0,12"},
		err:   `the year of enrolment is neither in a column nor in the file's name`,
	}, {
		name:  "marks for each month",
		files: files{"mbsf.csv": monthly + "\n" + row},
		want: `
			patient,date,system,code,end
			m,2019-02-01,person,enrolled,2019-04-30
			m,2019-04-01,person,drug-covered,2019-04-30
			m,2019-06-01,person,drug-covered,2019-07-31
			m,2019-06-01,person,enrolled,2019-12-31`,
	}})
}

func TestBuiltinLayouts(t *testing.T) {
	runExamples(t, []example{{
		name:  "nhds",
		files: files{"NHDS10.PU.txt": fmt.Sprintf("%-102s%-36s%-11s\n", "1012 6229016   11442  87200"[:25]+"20486--V3000", "640-", "795   4019-")},
		want: `
			patient,setting,age,sex,race,system,code,weight,numbered
			1,inpatient,0.5,F,black,drg,795,872,1
			1,inpatient,0.5,F,black,icd9cm,486,872,1
			1,inpatient,0.5,F,black,icd9cm,V3000,872,1
			1,inpatient,0.5,F,black,icd9pcs,640,872,1
			1,inpatient,0.5,F,black,person,death,872,1`,
	}, {
		name:  "nhamcs",
		files: files{"ed.csv": "VMONTH,AGE,SEX,IMMEDR,INJURY_ENC,DIAG1,DIAG2,CAUSE1,RX1V2C1,PATWT\n1,40,1,3,1,I10-,ZZZ4,-9,058,2.5"},
		want:  "patient,setting,age,sex,system,code,weight,numbered\n1,emergency,40,F,icd10cm,I10,2.5,1\n1,emergency,40,F,multum,058,2.5,1",
	}, {
		name:    "meps",
		files:   files{"ob.csv": "DUPERSID,EVNTIDX,PANEL,OBDATEYR,OBDATEMM,OBDATEDD,OBCCC1X\n5101,1,17,2012,1,5,049\n5101,2,16,2012,1,-8,-1"},
		want:    "patient,encounter,date,setting,system,code\n175101,1,2012-01-05,office,ccs,49\n165101,2,,office,,",
		tallies: map[reason]int{noDayOfMonth: 1},
	}, {
		name: "desynpuf",
		files: files{"in.csv": `
			DESYNPUF_ID,CLM_ID,SEGMENT,CLM_FROM_DT,CLM_THRU_DT,CLM_DRG_CD,ICD9_DGNS_CD_1,ICD9_PRCDR_CD_2
			p,1,1,20090101,20090101,OTH,XX000,4019
			p,1,2,,,,4280,`},
		want: "patient,encounter,date,setting,system,code,end,synthetic\np,1,2009-01-01,inpatient,icd9cm,4280,2009-01-01,1",
	}, {
		name: "rif",
		files: files{"carrier.csv": `
			BENE_ID|CLM_ID|FINAL_ACTION|CLM_FROM_DT|CLM_THRU_DT|LINE_PLACE_OF_SRVC_CD|HCPCS_CD|LINE_ICD_DGNS_CD|LINE_ICD_DGNS_VRSN_CD
			-1|-5|N|20-Jul-2014|20-Jul-2014|11|99214|I10|0
			-1|-5|F|20-Jul-2014|20-Jul-2014|11|99213|V301|0
			-1|-5|F|20-Jul-2014|20-Jul-2014|11|36415| | `},
		want: `
			patient,encounter,date,setting,system,code,end,link
			-1,-5,2014-07-20,office,hcpcs,36415,,
			-1,-5,2014-07-20,office,hcpcs,99213,,icd10cm:V301
			-1,-5,2014-07-20,office,icd10cm,V301,2014-07-20,`,
	}, {
		name: "mimic-iii",
		files: files{
			"ADMISSIONS.csv":     "ROW_ID,SUBJECT_ID,HADM_ID,ADMITTIME,DISCHTIME,ETHNICITY\n1,7,70,2150-01-01 10:00:00,2150-01-03 10:00:00,BLACK/HAITIAN",
			"DIAGNOSES_ICD.csv":  "ROW_ID,SUBJECT_ID,HADM_ID,ICD9_CODE\n1,7,70,0029",
			"PROCEDURES_ICD.csv": "ROW_ID,SUBJECT_ID,HADM_ID,ICD9_CODE\n1,7,70,0029",
		},
		want: `
			patient,encounter,date,setting,race,system,code,end
			7,70,2150-01-01,inpatient,black,,,
			7,70,2150-01-03,inpatient,black,icd9cm,0029,2150-01-03
			7,70,2150-01-03,inpatient,black,icd9pcs,0029,`,
	}, {
		name: "mimic-iv",
		files: files{
			"hosp/patients.csv":       "subject_id,gender,anchor_age,anchor_year,dod\n7,F,50,2150,",
			"hosp/procedures_icd.csv": "subject_id,hadm_id,seq_num,chartdate,icd_code,icd_version\n7,70,1,2152-07-01,3961,9",
		},
		want: "patient,encounter,date,age,sex,system,code\n7,70,2152-07-01,52,F,icd9pcs,3961",
	}, {
		name: "omop",
		files: files{
			"concept.csv": "concept_id,vocabulary_id,concept_code\n1,ICD10CM,E11.9\n2,SNOMED,44054006",
			"condition_occurrence.csv": `
				person_id,condition_concept_id,condition_source_concept_id,condition_start_date
				p,2,1,2019-01-01
				p,2,0,2019-01-01
				p,3,0,2019-01-01`,
		},
		want: "patient,date,system,code\np,2019-01-01,icd10cm,E119\np,2019-01-01,omop,3\np,2019-01-01,snomed,44054006",
	}, {
		name: "meds",
		files: files{"data/0.csv": `
			subject_id,time,code,numeric_value
			1,,GENDER//F,
			1,1950-01-01 00:00:00,MEDS_BIRTH,
			1,2020-01-01 06:00:00,LOINC/8867-4,61
			1,2020-01-01 00:00:00,DIAGNOSIS//ICD//10//I10,
			1,2020-01-01 00:00:00,BMI (kg/m2),22
			1,2021-01-01 00:00:00,MEDS_DEATH,`},
		want: `
			patient,date,age,sex,system,code,value,time
			1,2020-01-01,70,F,icd10cm,I10,,0
			1,2020-01-01,70,F,meds,BMI (kg/m2),22,0
			1,2020-01-01,70,F,loinc,8867-4,61,6
			1,2021-01-01,71,F,person,death,,0`,
	}, {
		name: "tuva",
		files: files{"medical_claim.csv": `
			claim_id,claim_line_number,claim_type,person_id,claim_start_date,bill_type_code,diagnosis_code_type,diagnosis_code_1
			1,1,institutional,p,2019-01-01,131,icd-10-cm,V301
			2,1,institutional,p,2019-01-02,138,icd-10-cm,I10`},
		want: "patient,encounter,date,setting,system,code\np,1,2019-01-01,outpatient,icd10cm,V301",
	}})
}

func TestFHIR(t *testing.T) {
	const (
		claim = `{"resourceType": "ExplanationOfBenefit", "patient": {"reference": "Patient/p"}, `
		fill  = claim + `"id": "rx", "type": {"coding": [{"code": "pharmacy"}]}, ` +
			`"supportingInfo": [{"category": {"coding": [{"code": "dayssupply"}]}, "valueQuantity": {"value": 30}}], ` +
			`"item": [{"servicedDate": "2020-01-01", "productOrService": {"coding": [{"system": "http://hl7.org/fhir/sid/ndc", "code": "00002143380"}]}}]}`
		visit = claim + `"id": "v", "billablePeriod": {"start": "2021-01-01T09:00:00-05:00"}, ` +
			`"diagnosis": [{"sequence": 2, "diagnosisCodeableConcept": {"coding": [{"system": "http://hl7.org/fhir/sid/icd-10-cm", "code": "I10"}]}}], ` +
			`"item": [{"diagnosisSequence": [2], "locationCodeableConcept": {"coding": [{"code": "23"}]}, ` +
			`"productOrService": {"coding": [{"system": "http://www.ama-assn.org/go/cpt", "code": "93000"}]}}]}`
		patient  = `{"resourceType": "Patient", "id": "p", "gender": "female", "birthDate": "1950-01-01"}`
		coverage = `{"resourceType": "Coverage", "beneficiary": {"reference": "Patient/p"}, "period": {"start": "2019-01-01"}}`
		void     = claim + `"id": "void", "status": "cancelled", "billablePeriod": {"start": "2021-02-01"}}`
		other    = `{"resourceType": "Encounter", "type": 5, "patient": "x"}`
		want     = `
			patient,encounter,date,setting,age,sex,system,code,end,link
			p,,2019-01-01,,69,F,person,enrolled,,
			p,rx,2020-01-01,pharmacy,70,F,ndc,00002143380,2020-01-30,
			p,v,2021-01-01,emergency,71,F,hcpcs,93000,,icd10cm:I10
			p,v,2021-01-01,emergency,71,F,icd10cm,I10,,`
	)
	all := []string{patient, coverage, fill, visit, void, other}
	runExamples(t, []example{{
		name: "NDJSON", files: files{"a.ndjson": strings.Join(all, "\n")}, want: want,
	}, {
		name:  "a bundle",
		files: files{"a.json": `{"resourceType": "Bundle", "type": "searchset", "entry": [{"resource": ` + strings.Join(all, `}, {"resource": `) + `}, {}]}`},
		want:  want,
	}, {
		name: "a wrong date", files: files{"a.ndjson": patient + "\n\n" + strings.ReplaceAll(visit, "2021-01-01", "2021-13-01")},
		err: `a\.ndjson: line 3: .*not a date`,
	}, {
		name: "cut off", files: files{"a.ndjson": patient + "\n" + visit[:90]},
		err: `a\.ndjson: line \d: the JSON is broken or cut off`,
	}})
}
