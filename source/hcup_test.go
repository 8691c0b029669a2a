package source

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/claimml/claimml/source/table"
)

const nisProgram = `
	/* Loads a core file; it's not HCUP's own. INPUT comes later. */
	PROC FORMAT;
	  INVALUE N3PF '-99' = . '-88' = .A OTHER = (|3.|) ;
	RUN;
	DATA CORE;
	INFILE 'C:\data\NIS_Core.ASC' FIRSTOBS=2 LRECL = 36;
	*** Attributes; the patient's input comes next ***;
	ATTRIB AGE LENGTH=3 LABEL="Age; in years" DX1 LENGTH=$8;
	INPUT
	      @1      AGE          N3PF.
	      @4      DISCWT       N5P2F.
	      @9      DX1          $CHAR5.
	      @14     DX2          $CHAR5.
	      @19     DXCCS1       N4PF.
	      @23     FEMALE       N2PF.
	      @25     KEY          4.
	      @29     NDX          N2PF.
	      @31     RACE         N2PF.
	      @33     PR1          $CHAR4.
	;
	RUN;`

const nisRecords = `
	Data use notice
	 71 4.50250000389   49 1 101 2 23722
	-99-9.99invl      -888-9 102 1-9    `

const nisEvents = `
	patient,encounter,setting,age,sex,race,system,code,weight,numbered
	1,101,inpatient,71,F,black,icd9cm,0389,4.5,1
	1,101,inpatient,71,F,black,icd9cm,25000,4.5,1
	1,101,inpatient,71,F,black,icd9pcs,3722,4.5,1
	2,102,inpatient,,,,,,,1`

const nrdProgram = `
	DATA CORE;
	INFILE 'NRD_2014_Core.csv' dsd dlm=',' LRECL = 40;
	INPUT
	      AGE             :N3PF.
	      DX1             :$CHAR5.
	      FEMALE          :N2PF.
	      KEY_NRD         :15.
	      NDX             :N3PF.
	      NRD_DaysToEvent :N10PF.
	      NRD_VisitLink   :$CHAR7.
	      YEAR            :N4PF.
	      ;
	RUN;`

const nrdEvents = `
	patient,encounter,setting,age,sex,system,code
	2014-a7,12,inpatient,71,F,icd9cm,0389
	2014-a7,11,inpatient,71,F,icd9cm,4019`

func TestHCUP(t *testing.T) {
	nrd := files{"SASLoad_NRD_2014_Core.SAS": nrdProgram, "NRD_2014_Core.CSV": "71,4019,1,11,1,17040,a7,2014\n71,0389,1,12,1,17001,a7,2014"}
	nis := files{"load.sas": nisProgram, "NIS_Core.ASC": nisRecords}
	runExamples(t, []example{{
		name:  "a load program as the layout, and no ready category beside its diagnosis",
		files: files{"load.sas": nisProgram, "other.txt": nisRecords}, only: "other.txt", options: Options{Layout: "load.sas"},
		want: nisEvents, tallies: map[reason]int{noCodeMark: 1, notAnAge: 1},
	}, {
		name: "a load program in the folder", files: nis, want: nisEvents, reading: []string{"placed by load.sas"},
	}, {
		name: "a load program beside the file", files: nis, only: "NIS_Core.ASC", want: nisEvents,
	}, {
		name:  "a load program that is named after the file",
		files: files{"SASLoad_NRD_2019.SAS": nisProgram, "NRD_2019.ASC": nisRecords}, want: nisEvents,
	}, {
		name:  "no load program",
		files: files{"NIS_Core.ASC": nisRecords}, options: Options{Layout: "hcup"},
		err: `no SAS load program for it`,
	}, {
		name:  "another year's load program",
		files: files{"load.sas": nisProgram, "NIS_Core.ASC": "notice\n 71 4.50250000389   49 1 101 2 23722 12345"},
		err:   `line 2: it has 42 characters, but the load program load.sas is for lines of 36`,
	}, {
		name:  "the line ends of an old Mac",
		files: files{"load.sas": nisProgram, "NIS_Core.ASC": strings.ReplaceAll(lines(nisRecords), "\n", "\r")}, want: nisEvents,
	}, {
		name:  "a short line",
		files: files{"load.sas": nisProgram, "NIS_Core.ASC": nisRecords + "\n 71 4.5025"},
		err:   `NIS_Core.ASC: line 4`,
	}, {
		name: "linked stays, in order",
		files: files{"nrd.csv": `
			KEY_NRD,NRD_VisitLink,NRD_DaysToEvent,AGE,FEMALE,DIED,I10_DX1,I10_PR1
			1,a7,17040,80,0,1,I509,
			2,-9999,-9999,60,1,0,I10,
			3,a7,17001,80,0,0,I214,027034Z
			4,,,60,1,0,I10,`},
		want: `
			patient,encounter,setting,age,sex,system,code
			a7,3,inpatient,80,M,icd10cm,I214
			a7,3,inpatient,80,M,icd10pcs,027034Z
			a7,1,inpatient,80,M,icd10cm,I509
			a7,1,inpatient,80,M,person,death
			stay-2,2,inpatient,60,F,icd10cm,I10
			stay-4,4,inpatient,60,F,icd10cm,I10`,
	}, {
		name:  "ready categories alone",
		files: files{"sid.csv": "AGE,DXCCS1,DXCCS2,E_CCS1\n50,49,-999,2603"},
		want:  "patient,setting,age,system,code,numbered\n1,inpatient,50,ccs,2603,1\n1,inpatient,50,ccs,49,1",
	}, {
		name: "the NRD, as CSV with no header", files: nrd, want: nrdEvents, reading: []string{"placed by SASLoad_NRD_2014_Core.SAS"},
	}, {
		name: "the NRD's file, with its program beside it", files: nrd, only: "NRD_2014_Core.CSV", want: nrdEvents,
	}, {
		name:  "the NRD without its program",
		files: files{"NRD_2014_Core.CSV": nrd["NRD_2014_Core.CSV"]}, err: `seems to have no header.*load program`,
	}, {
		name:  "the NRD with another year's program",
		files: files{"NRD_2014_Core.CSV": "71,4019,1,11,1,17001,a7,2014,3", "load.sas": nrdProgram},
		err:   `line 1: the row has 9 cells, but the header names 8`,
	}, {
		name: "one link in two states is two patients",
		files: files{
			"az.csv": "KEY,HOSPST,VisitLink,I10_DX1\n1,AZ,7,I10\n2,AZ,-99999999,I10",
			"fl.csv": "KEY,HOSPST,VisitLink,I10_DX1\n3,FL,7,E119",
		},
		want: "patient,encounter,setting,system,code\nAZ-7,1,inpatient,icd10cm,I10\nstay-2,2,inpatient,icd10cm,I10\nFL-7,3,inpatient,icd10cm,E119",
	}, {
		name: "the NIS of 2015, whose codes lie apart",
		files: files{
			"NIS_2015_Core.csv":           "AGE,DIED,DISCWT,FEMALE,KEY_NIS,RACE\n71,0,5,1,11,2\n60,1,5,0,12,-9",
			"NIS_2015Q1Q3_DX_PR_GRPS.csv": "DX1,DXCCS1,KEY_NIS,NDX\n4019,98,11,1",
			"NIS_2015Q4_DX_PR_GRPS.csv":   "I10_DX1,I10_NDX,KEY_NIS\nI10,1,12",
		},
		want: `
			patient,encounter,setting,age,sex,race,system,code,weight,numbered
			1,11,inpatient,71,F,black,icd9cm,4019,5,1
			2,12,inpatient,60,M,,icd10cm,I10,5,1
			2,12,inpatient,60,M,,person,death,5,1`,
	}, {
		name: "the NRD of 2015, whose links are in the core file",
		files: files{
			"NRD_2015_Core.csv":           "AGE,FEMALE,KEY_NRD,NRD_DaysToEvent,NRD_VisitLink\n71,1,12,17001,a7\n71,1,11,17200,a7\n60,0,13,,",
			"NRD_2015Q1Q3_DX_PR_GRPS.csv": "DX1,DXCCS1,KEY_NRD,NDX\n4019,98,12,1",
			"NRD_2015Q4_DX_PR_GRPS.csv":   "I10_DX1,I10_NDX,KEY_NRD\nI10,1,11\nI10,1,13",
		},
		want: `
			patient,encounter,setting,age,sex,system,code
			2015-a7,12,inpatient,71,F,icd9cm,4019
			2015-a7,11,inpatient,71,F,icd10cm,I10
			stay-13,13,inpatient,60,M,icd10cm,I10`,
	}})
}

func TestSyntheticMarks(t *testing.T) {
	for name, test := range map[string]struct {
		files files
		want  bool
	}{
		"a simulated load program": {files{"load.sas": "/* claimml simulate */" + nisProgram, "NIS_Core.ASC": nisRecords}, true},
		"another load program":     {files{"load.sas": nisProgram, "NIS_Core.ASC": nisRecords}, false},
		"simulated ids":            {files{"a.csv": "patient,system,code\nsim-1,x,a\nsim-2,x,a"}, true},
		"one such id":              {files{"a.csv": "patient,system,code\nsim-1,x,a\np,x,a"}, false},
	} {
		if got := mustRead(t, Options{}, test.files.write(t)).Origin().Synthetic; got != test.want {
			t.Errorf("%s: synthetic is %v", name, got)
		}
	}
}

func TestWrongLoadPrograms(t *testing.T) {
	for text, want := range map[string]string{
		"DATA x; RUN;":                     `no INPUT statement`,
		"DATA x;\nINPUT\n@1 AGE N3PF.\n":   `line 4: .*cut off`,
		"/*\n*/ INPUT\n@1 AGE 3.\nDX1 $;":  `line 4: expected a position`,
		"INPUT @0 AGE 3.;":                 `line 1: AGE cannot start at 0`,
		"INPUT @9999999 AGE $CHAR99999. ;": `line 1: AGE cannot start at 9999999`,
	} {
		if _, err := parseLoadProgram(text); !regexp.MustCompile(want).MatchString(fmt.Sprint(err)) {
			t.Errorf("%q: error %v, want %s", text, err, want)
		}
	}
}

func FuzzLoadProgram(f *testing.F) {
	f.Add(nisProgram)
	f.Add(nrdProgram)
	f.Add("INPUT @1 ADATE DATE10F. @11 KEY 14.;")
	f.Fuzz(func(t *testing.T, text string) {
		p, err := parseLoadProgram(text)
		if err != nil {
			return
		}
		for _, field := range p.fields {
			if field.Name == "" || field.Start < 1 || field.Width < 1 || field.Start+field.Width > table.MaxLine {
				t.Errorf("accepted the field %+v", field)
			}
		}
	})
}
