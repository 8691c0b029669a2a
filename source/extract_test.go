package source

import (
	"path/filepath"
	"strings"
	"testing"
)

var threeFiles = files{
	"members.csv":   "Member ID,DOB,Gender,enroll_start,enroll_end,death_date\nm1,1950-01-01,F,2019-01-01,9999-12-31,\nm2,1960-01-01,M,2019-01-01,2019-06-30,2019-06-30",
	"claims.csv":    "claim_id,member_id,svc_date,paid\nc1,m1,2020-01-01,10",
	"diagnoses.csv": "claim_id,diag_cd\nc1,E11.9\nc9,I10",
	"rx.csv":        "member_id,fill_date,ndc,days_supply\nm1,2021-01-01,00002143380,30",
	"codes.csv":     "icd_code,title\nI10,Hypertension",
}

func TestOwnExtract(t *testing.T) {
	runExamples(t, []example{{
		name:  "files that are joined by member and by claim",
		files: threeFiles,
		want: `
			patient,encounter,date,setting,age,sex,system,code,end
			m1,,2019-01-01,,69,F,person,enrolled,
			m1,c1,2020-01-01,,70,F,icd10cm,E119,
			m1,,2021-01-01,pharmacy,71,F,ndc,00002143380,2021-01-30
			m2,,2019-01-01,,59,M,person,enrolled,2019-06-30
			m2,,2019-06-30,,59.491802,M,person,death,`,
		tallies: map[reason]int{noPatient: 1},
		reading: []string{"rx.csv: patient from member_id; date from fill_date; ndc from ndc; days from days_supply.", "not read: codes.csv"},
	}, {
		name:  "a file of members gives its age to claims",
		files: files{"a.csv": "member_id,age\np,50\nq,60", "b.csv": "member_id,claim_id,dx\np,1,I10"},
		want:  "patient,encounter,age,system,code\np,1,50,icd10cm,I10\nq,,60,,",
	}, {
		name:  "HCUP's names beside a member's id",
		files: files{"a.csv": "member_id,I10_DX1\np,I10\np,E119"},
		want:  "patient,system,code\np,icd10cm,E119\np,icd10cm,I10",
	}, {
		name:  "an event table with other names for some columns",
		files: files{"a.csv": "patient,svc_date,gender,weight,system,code\np,2019-03-02,F,2,x,a"},
		want:  "patient,date,sex,system,code,weight\np,2019-03-02,F,x,a,2",
	}, {
		name:  "deliveries that differ in a column without a role",
		files: files{"a.csv": "member_id,dx\np,I10", "b.csv": "paid,DX,MEMBER_ID\n10,E119,q"},
		want:  "patient,system,code\np,icd10cm,I10\nq,icd10cm,E119",
	}, {
		name: "a drug's end is that of its supply, and a member's dates are no visit",
		files: files{
			"a.csv": "member_id,sex,start_date\np,F,2018-01-01",
			"b.csv": "member_id,start_date,end_date,rxcui\np,2019-01-01,2019-01-30,860975",
		},
		want:    "patient,date,sex,system,code,end\np,2019-01-01,F,rxnorm,860975,2019-01-30",
		reading: []string{"not read: start_date"},
	}, {
		name:  "an id that is not obvious",
		files: files{"a.csv": "CARD_NO,dx1\np,I10"},
		err:   `--column patient=CARD_NO, or --column patient=none`,
	}, {
		name:  "two obvious ids",
		files: files{"a.csv": "member_id,patient_id,dx1\np,q,I10"},
		err:   `member_id and patient_id may each be`,
	}, {
		name:    "the user names the columns",
		files:   files{"a.csv": "CARD_NO,SEEN,ILL1,ILL2\np,20190302,44054006,38341003"},
		options: Options{Columns: []string{"patient=card_no", "date=SEEN", "diagnosis=ILL#"}, System: "snomed"},
		want:    "patient,date,system,code\np,2019-03-02,snomed,38341003\np,2019-03-02,snomed,44054006",
	}, {
		name:    "the user says that there is no patient",
		files:   files{"a.csv": "hosp_id,dx1\n1,I10\n1,I10"},
		options: Options{Columns: []string{"patient=none"}},
		want:    "patient,system,code,numbered\n1,icd10cm,I10,1\n2,icd10cm,I10,1",
	}, {
		name:  "claims without patients",
		files: files{"a.csv": "claim_id,dx\nc1,I10\nc2,I10\nc1,E119"},
		want:  "patient,encounter,system,code,numbered\nc1,c1,icd10cm,E119,1\nc1,c1,icd10cm,I10,1\nc2,c2,icd10cm,I10,1",
	}, {
		name:    "a column that is not there",
		files:   files{"a.csv": "member_id,dx1\np,I10"},
		options: Options{Columns: []string{"patient=MEMBER_NO"}},
		err:     `--column patient=MEMBER_NO: there is no such column.*member_id, dx1`,
	}, {
		name:    "a role that is not there",
		files:   files{"a.csv": "member_id,dx1\np,I10"},
		options: Options{Columns: []string{"patinet=member_id"}},
		err:     `The roles are patient, encounter`,
	}, {
		name:  "codes of no named system",
		files: files{"a.csv": "patient,code\np,I10"},
		err:   `nothing says which system.*--system`,
	}, {
		name:    "codes of the system that the user names",
		files:   files{"a.csv": "patient,code\np,I10"},
		options: Options{System: "icd10cm"},
		want:    "patient,system,code\np,icd10cm,I10",
	}, {
		name:  "no codes",
		files: files{"a.csv": "a,b\n1,2"},
		err:   `no layout fits it.*Its columns are a, b`,
	}})
}

func TestDraftReadsAsRecognitionDid(t *testing.T) {
	folder := threeFiles.write(t)
	text, err := DraftLayout(t.Context(), []string{folder}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	saved := writeFile(t, filepath.Join(t.TempDir(), "draft.yaml"), []byte(text))
	checkSameTable(t, text, onlyTable(t, mustRead(t, Options{Layout: saved}, folder)), onlyTable(t, mustRead(t, Options{}, folder)))
}

func TestDraftDespiteDoubt(t *testing.T) {
	text, err := DraftLayout(t.Context(), []string{files{"a.csv": "CARD_NO,dx1\np,I10"}.write(t)}, Options{})
	if err != nil || !strings.Contains(text, "# Not read: CARD_NO") {
		t.Errorf("got %v and\n%s", err, text)
	}
}

func TestExtractsAsAnalystsHaveThem(t *testing.T) {
	runExamples(t, []example{{
		name:    "a report's total and closing note",
		files:   files{"a.csv": "member_id,dx1,paid\np,I10,10\nTotal,,10\n\nMade by the warehouse on 2 March,,"},
		want:    "patient,system,code\np,icd10cm,I10",
		tallies: map[reason]int{footerRows: 2},
	}, {
		name:  "a plan named Total",
		files: files{"a.csv": "plan,member_id,dx1\nBasic,1,V5861\nTotal,2,4019"},
		want:  "patient,system,code\n1,icd9cm,V5861\n2,icd9cm,4019",
	}, {
		name:    "codes with their descriptions",
		files:   files{"a.csv": "member_id,dx,cpt\np,E11.9 - Type 2 diabetes,99213: Office visit\nq,D51.9 Vitamin B12 anemia,\nr,401.9 (Hypertension),"},
		want:    "patient,system,code\np,hcpcs,99213\np,icd10cm,E119\nq,icd10cm,D519\nr,icd9cm,4019",
		tallies: map[reason]int{describedCode: 4},
	}, {
		name:  "several codes with their descriptions",
		files: files{"a.csv": "member_id,dx\np,E11.9 Diabetes; I10 Hypertension"},
		err:   `holds several codes`,
	}, {
		name:    "a column named for ICD-10 that also holds older codes and procedures",
		files:   files{"a.csv": "member_id,icd10_code\np,I10\nq,250.00\nr,0DTJ4ZZ"},
		want:    "patient,system,code\np,icd10cm,I10\nq,icd9cm,25000\nr,icd10pcs,0DTJ4ZZ",
		tallies: map[reason]int{versionByForm: 2},
	}, {
		name:  "anaesthesia codes that lost their zeros",
		files: files{"a.csv": "member_id,date,procedure_code\np,2019-03-02,1402\nq,2012-03-02,1402"},
		want:  "patient,date,system,code\np,2019-03-02,hcpcs,01402\nq,2012-03-02,icd9pcs,1402",
	}, {
		name:    "a discharge before its admission",
		files:   files{"a.csv": "member_id,admit_date,discharge_date,dx\np,2019-03-02,1900-01-01,I10"},
		want:    "patient,date,system,code\np,2019-03-02,icd10cm,I10",
		tallies: map[reason]int{earlyEnd: 1},
	}, {
		name:  "ids that lost their zeros in one file",
		files: files{"a.csv": "member_id,dx\n7,I10", "b.csv": "member_id,sex\n007,F"},
		err:   `have no patient in common: their first ids are "7" and "007"`,
	}, {
		name:  "a delivery whose id has another name",
		files: files{"a.csv": "member_id,dx\np,I10", "b.csv": "mbr,dx\nq,I10"},
		err:   `b.csv: no column is plainly the patient's id; it may be mbr`,
	}, {
		name:  "the names of vendors and of reports",
		files: files{"a.csv": "PATID,Claim #,FST_DT,GDR_CD,STDPLAC,DIAG1,ECODE1\np,c1,2019-03-02,F,23,S0990XA,W19XXXA"},
		want:  "patient,encounter,date,setting,sex,system,code\np,c1,2019-03-02,emergency,F,icd10cm,S0990XA\np,c1,2019-03-02,emergency,F,icd10cm,W19XXXA",
	}})
}

func TestPublicReadingNamesNoPatient(t *testing.T) {
	folder := files{
		"all.csv": "member_id,dx\np,I10\nq,I10", "smith.csv": "member_id,svc_date,dx\nr,3/25/2019,I10\nr,3/2/2019,E119", "jones.pdf": "a chart",
	}.write(t)
	origin := mustRead(t, Options{}, folder).Origin()
	public, private := strings.Join(origin.Reading, " "), strings.Join(origin.PrivateReading, " ")
	for name, isPublic := range map[string]bool{"all.csv": true, "smith": false, "jones": false} {
		if strings.Contains(public, name) != isPublic || !strings.Contains(private, name) {
			t.Errorf("%s in:\n%s\n%s", name, public, private)
		}
	}
	if origin.Files[0].Personal || !origin.Files[1].Personal {
		t.Errorf("got the files %+v", origin.Files)
	}
}
