package source

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/claimml/claimml/codes"
)

func TestCodesAsUsersHaveThem(t *testing.T) {
	runExamples(t, []example{{
		name: "codes are text, but for CCS categories",
		files: files{"a.csv": `
			patient,system,code
			p,icd9cm,042
			p,icd9cm,0042
			p,ccs,098`},
		want: `
			patient,system,code
			p,ccs,98
			p,icd9cm,0042
			p,icd9cm,042`,
	}, {
		name:    "spellings of one code",
		files:   files{"a.csv": "patient,system,code\np,icd10cm,J30.1\np,ICD-10-CM,j301\np,icd10cm,'J301 '\np,icd10cm,J301-"},
		want:    "patient,system,code\np,icd10cm,J301",
		tallies: map[reason]int{repeatedCode: 3},
	}, {
		name:    "a dotted column gets its zeros back",
		files:   files{"a.csv": "member_id,dx1,dx2,dx3\np,38.11,8,250.0"},
		want:    "patient,system,code\np,icd9cm,008\np,icd9cm,03811\np,icd9cm,2500",
		tallies: map[reason]int{zerosRestored: 2},
	}, {
		name:  "an undotted column that lost its zeros",
		files: files{"a.csv": "member_id,dx1,dx2\np,4019,25000\nq,389,4186"},
		err:   `a\.csv: column "dx1": .*lost their leading zeros`,
	}, {
		name:  "a parent code is no sign of lost zeros, and no trailing zero changes",
		files: files{"a.csv": "member_id,dx1,dx2\np,401,25000\nq,3451,34510"},
		want:  "patient,system,code\np,icd9cm,25000\np,icd9cm,401\nq,icd9cm,3451\nq,icd9cm,34510",
	}, {
		name:  "a diagnosis and a procedure that are spelled alike",
		files: files{"a.csv": "member_id,dx1,proc1,proc2,proc3\np,0029,0029,0DTJ4ZZ,44970"},
		want:  "patient,system,code\np,hcpcs,44970\np,icd10pcs,0DTJ4ZZ\np,icd9cm,0029\np,icd9pcs,0029",
	}, {
		name:    "marks for no code",
		files:   files{"a.csv": "patient,system,code\np,icd9cm,NA\np,icd9cm,NULL\np,icd9cm,?\np,icd10cm,.\np,icd9cm,-9\np,ndc,0\nq,,NA\nq,,"},
		want:    "patient,system,code\np,,\nq,,",
		tallies: map[reason]int{noCodeMark: 7, rowWithoutCode: 1},
	}, {
		name:    "retired, cut and malformed codes stay",
		files:   files{"a.csv": "patient,system,code\np,icd10cm,U07.1\np,icd10cm,T78.2\np,icd10cm,12X4"},
		want:    "patient,system,code\np,icd10cm,12X4\np,icd10cm,T782\np,icd10cm,U071",
		tallies: map[reason]int{malformedCode: 1},
	}, {
		name:  "a code without a system",
		files: files{"a.csv": "patient,system,code\np,icd10cm,I10\np,,E119"},
		err:   `line 3: column "code": the code E119 has no system`,
	}, {
		name:    "--system for rows without one",
		files:   files{"a.csv": "patient,system,code\np,ndc,00002-1433-80\np,,E119"},
		options: Options{System: codes.ICD10CM},
		want:    "patient,system,code\np,icd10cm,E119\np,ndc,00002143380",
	}, {
		name:  "a code that a spreadsheet formatted",
		files: files{"a.csv": "member_id,ndc\np,5.9651E+10"},
		err:   `line 2: column "ndc": 5.9651E\+10 is a code that was formatted as a number`,
	}, {
		name:  "several codes in a cell",
		files: files{"a.csv": "member_id,dx\np,I10\nq,E11.9; I10"},
		err:   `line 3: column "dx": "E11.9; I10" holds several codes`,
	}, {
		name:  "several codes in a column named for several",
		files: files{"a.csv": "member_id,dx_codes\nq,E11.9; I10\np,"},
		want:  "patient,system,code\nq,icd10cm,E119\nq,icd10cm,I10\np,,",
	}, {
		name:  "an unknown fact of follow-up",
		files: files{"a.csv": "patient,system,code\np,person,enroled"},
		err:   `line 2: .*enrolled, drug-covered and death`,
	}, {
		name:  "hyphenated NDCs",
		files: files{"a.csv": "member_id,ndc\np,1234-5678-90\np,12345-678-90\np,12345-6789-0"},
		want:  "patient,setting,system,code\np,pharmacy,ndc,01234567890\np,pharmacy,ndc,12345067890\np,pharmacy,ndc,12345678900",
	}, {
		name:  "a column of ten-digit NDCs",
		files: files{"a.csv": "member_id,ndc\np,1234567890"},
		err:   `line 2: column "ndc": the NDC 1234567890 has ten digits`,
	}, {
		name:    "a stray ten-digit NDC is not guessed",
		files:   files{"a.csv": "patient,system,code\np,ndc,1234567890\np,ndc,00002143380\np,ndc,00002143480"},
		want:    "patient,system,code\np,ndc,00002143380\np,ndc,00002143480\np,ndc,1234567890",
		tallies: map[reason]int{ndcUnsettled: 1},
	}, {
		name:  "eleven-digit NDCs that were numbers",
		files: files{"a.csv": "patient,system,code\np,ndc,1234567890\np,ndc,2143380\np,ndc,59651043799"},
		want:  "patient,system,code\np,ndc,00002143380\np,ndc,01234567890\np,ndc,59651043799",
	}})
}

func TestICDVersions(t *testing.T) {
	runExamples(t, []example{{
		name:  "by a version column, before the date",
		files: files{"a.csv": "member_id,svc_date,dx,icd_version\np,2019-01-01,E8889,9\nq,2012-01-01,V301,10\nr,2012-01-01,V301,0"},
		want:  "patient,date,system,code\np,2019-01-01,icd9cm,E8889\nq,2012-01-01,icd10cm,V301\nr,2012-01-01,icd10cm,V301",
	}, {
		name:  "an unknown version",
		files: files{"a.csv": "member_id,dx,icd_version\np,E8889,11"},
		err:   `line 2: .*11, is neither 9 nor 10`,
	}, {
		name:    "by --system, which leaves codes of the other version alone",
		files:   files{"a.csv": "member_id,dx1,dx2,dx3\np,E8889,4019,I10"},
		options: Options{System: codes.ICD9CM},
		want:    "patient,system,code\np,icd10cm,I10\np,icd9cm,4019\np,icd9cm,E8889",
		tallies: map[reason]int{versionByOption: 1},
	}, {
		name: "by the date of discharge",
		files: files{"a.csv": `
			member_id,claim_id,admit_date,discharge_date,dx1,dx2
			p,1,2015-09-28,2015-09-30,E8889,4019
			q,2,2015-09-28,2015-10-01,E8889,I10`},
		want: `
			patient,encounter,date,system,code,end
			p,1,2015-09-28,,,
			p,1,2015-09-30,icd9cm,4019,2015-09-30
			p,1,2015-09-30,icd9cm,E8889,2015-09-30
			q,2,2015-09-28,,,
			q,2,2015-10-01,icd10cm,E8889,2015-10-01
			q,2,2015-10-01,icd10cm,I10,2015-10-01`,
		tallies: map[reason]int{versionByDate: 2},
	}, {
		name:    "by the other codes, where dates were shifted",
		files:   files{"a.csv": "member_id,svc_date,dx1,dx2\np,2150-01-01,E8889,4019"},
		want:    "patient,date,system,code\np,2150-01-01,icd9cm,4019\np,2150-01-01,icd9cm,E8889",
		tallies: map[reason]int{versionByOthers: 1},
	}, {
		name:  "by nothing",
		files: files{"a.csv": "member_id,dx1,dx2,dx3\np,4019,,\nq,I10,,E8889"},
		err:   `a\.csv: line 3: column "dx3": E8889 is both an ICD-9 and an ICD-10 code.*--system icd9cm`,
	}})
}

func TestDrugTableSettlesTenDigits(t *testing.T) {
	folder := files{"drugs.csv": "ndc,atc\n12345-678-90,A10BA02", "a.csv": "patient,system,code\np,ndc,1234567890"}.write(t)
	vocab, err := codes.Load(t.Context(), "", []string{filepath.Join(folder, "drugs.csv")})
	if err != nil {
		t.Fatal(err)
	}
	got := onlyTable(t, mustRead(t, Options{Vocab: vocab}, filepath.Join(folder, "a.csv"))).Codes
	if len(got) != 1 || got[0].Value != "12345067890" {
		t.Errorf("got %v, want the 5-3-2 reading 12345067890", got)
	}
}

func writeParquet[T any](t *testing.T, rows ...T) string {
	t.Helper()
	var out bytes.Buffer
	if err := parquet.Write(&out, rows); err != nil {
		t.Fatal(err)
	}
	return writeFile(t, filepath.Join(t.TempDir(), "a.parquet"), out.Bytes())
}

func TestParquetColumns(t *testing.T) {
	type listed struct {
		Member int64    `parquet:"member_id"`
		Dx     []string `parquet:"dx,list"`
	}
	data := mustRead(t, Options{}, writeParquet(t, listed{9007199254740993, []string{"I10", "E11.9"}}, listed{9007199254740992, nil}))
	want := "patient,system,code\n9007199254740993,icd10cm,E119\n9007199254740993,icd10cm,I10\n9007199254740992,,\n"
	if got := string(written(t, data, "a.csv")); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}

	type numeric struct {
		Member string `parquet:"member_id"`
		Dx     int32  `parquet:"dx1"`
	}
	_, err := Read(t.Context(), []string{writeParquet(t, numeric{"p", 25000}, numeric{"p", 4186})}, Options{})
	if err == nil || !strings.Contains(err.Error(), "leading zeros") {
		t.Errorf("numeric codes: error %v, want one about leading zeros", err)
	}
}
