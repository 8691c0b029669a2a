package source

import (
	"strings"
	"testing"
)

func TestPatientsAsUsersHaveThem(t *testing.T) {
	runExamples(t, []example{{
		name:  "ids are text",
		files: files{"a.csv": "patient,system,code\n9007199254740993,x,a\n9007199254740992,x,a\n007,x,a\n7,x,a\n00809537996386E1,x,a\n-1,x,a"},
		want:  "patient,system,code\n9007199254740993,x,a\n9007199254740992,x,a\n007,x,a\n7,x,a\n00809537996386E1,x,a\n-1,x,a",
	}, {
		name:  "an id that passed through a float",
		files: files{"a.csv": "patient,system,code\n12,x,a", "b.csv": "patient,system,code\n12.0,x,b"},
		want:  "patient,system,code\n12,x,a\n12,x,b",
	}, {
		name:  "a rounded id",
		files: files{"a.csv": "patient,system,code\np,x,a\n9.0072E+15,x,a"},
		err:   `line 3: column "patient": 9.0072E\+15 is an id that a spreadsheet has rounded`,
	}, {
		name:  "ids and codes that look like formulas stay text",
		files: files{"a.csv": "patient,system,code\n=1+1,x,<b>\n@p,x,=a"},
		want:  "patient,system,code\n'=1+1,x,<b>\n'@p,x,'=a",
	}, {
		name:    "an event without a patient",
		files:   files{"a.csv": "patient,system,code\n,x,a\nNULL,x,a\np,x,b"},
		want:    "patient,system,code\np,x,b",
		tallies: map[reason]int{noPatient: 2},
	}, {
		name:    "a record without a patient",
		files:   files{"a.csv": "member_id,dx1,dx2\n,I10,\n,I10,\np,I10,\n,,"},
		want:    "patient,system,code\na.csv:2,icd10cm,I10\na.csv:3,icd10cm,I10\np,icd10cm,I10",
		tallies: map[reason]int{ownPatient: 2},
	}, {
		name:  "records are numbered across files, and never merged",
		files: files{"a.csv": "age,dx1\n50,I10\n50,I10", "b.csv": "age,dx1\n50,I10"},
		want:  "patient,age,system,code,numbered\n1,50,icd10cm,I10,1\n2,50,icd10cm,I10,1\n3,50,icd10cm,I10,1",
	}, {
		name:  "nor are the records of two converted files",
		files: files{"a.csv": "patient,system,code,numbered\n1,x,a,1\n2,x,b,1\n1,x,c,1", "b.csv": "patient,system,code,numbered\n1,x,d,1"},
		want:  "patient,system,code,numbered\n1,x,a,1\n1,x,c,1\n2,x,b,1\n3,x,d,1",
	}, {
		name:  "records beside patients",
		files: files{"a.csv": "patient,system,code,numbered\n1,x,a,1", "b.csv": "patient,system,code\n1,x,d"},
		err:   `one has patient ids and the other only records`,
	}, {
		name:    "ages",
		files:   files{"a.csv": "patient,age,system,code\na,300,x,a\nb,90+,x,a\nc,[70-80),x,a\nd,75 and over,x,a\ne,6 months,x,a\nf,-99,x,a"},
		want:    "patient,age,system,code\na,90,x,a\nb,90,x,a\nc,75,x,a\nd,75,x,a\ne,0.5,x,a\nf,,x,a",
		tallies: map[reason]int{ageShifted: 1, ageBand: 3, notAnAge: 1},
	}, {
		name:  "age from birth, also 300 years before",
		files: files{"a.csv": "member_id,dob,svc_date,dx\np,1954-03-02,2019-03-02,I10\nq,1850-01-01,2150-01-01,I10"},
		want:  "patient,date,age,system,code\np,2019-03-02,65,icd10cm,I10\nq,2150-01-01,90,icd10cm,I10",
	}, {
		name:    "sex in words, and rows that disagree",
		files:   files{"a.csv": "patient,sex,system,code\na,F,x,a\nb,female,x,a\nc,Male,x,a\nd,U,x,a\ne,F,x,a\ne,M,x,b"},
		want:    "patient,sex,system,code\na,F,x,a\nb,F,x,a\nc,M,x,a\nd,,x,a\ne,,x,a\ne,,x,b",
		tallies: map[reason]int{notASex: 1, sexesDisagree: 1},
	}, {
		name:  "sex as a number",
		files: files{"a.csv": "patient,sex,system,code\na,2,x,a"},
		err:   `line 2: column "sex": the sex 2 is a number.*--column sex=`,
	}, {
		name:    "sex as a number that the user explains",
		files:   files{"a.csv": "patient,sex,system,code\na,2,x,a\nb,1.0,x,a"},
		options: Options{Columns: []string{"sex=sex:1=M,2=F"}},
		want:    "patient,sex,system,code\na,F,x,a\nb,M,x,a",
	}, {
		name:  "a column FEMALE",
		files: files{"a.csv": "member_id,FEMALE,dx\na,1,I10\nb,0,I10"},
		want:  "patient,sex,system,code\na,F,icd10cm,I10\nb,M,icd10cm,I10",
	}})
}

func TestDatesAsUsersHaveThem(t *testing.T) {
	dated := func(dates ...string) files {
		rows := []string{"patient,date,system,code"}
		for i, date := range dates {
			rows = append(rows, "p,"+date+",x,"+string(rune('a'+i)))
		}
		return files{"a.csv": strings.Join(rows, "\n")}
	}
	runExamples(t, []example{{
		name:  "forms of one date",
		files: dated("20190302", "2019-03-02 14:05", "02MAR2019", "02-Mar-2019"),
		want:  "patient,date,system,code\np,2019-03-02,x,a\np,2019-03-02,x,b\np,2019-03-02,x,c\np,2019-03-02,x,d",
	}, {
		name:    "month first, as a later row shows",
		files:   dated("3/2/2019", "3/25/2019"),
		want:    "patient,date,system,code\np,2019-03-02,x,a\np,2019-03-25,x,b",
		reading: []string{"month first"},
	}, {
		name:    "day first, as a later row shows",
		files:   dated("3/2/2019", "25/3/2019"),
		want:    "patient,date,system,code\np,2019-02-03,x,a\np,2019-03-25,x,b",
		reading: []string{"day first"},
	}, {
		name: "no row shows the order", files: dated("3/3/2019", "3/2/2019"),
		err: `line 3: .*--dates mdy or --dates dmy`,
	}, {
		name: "the user gives the order", files: dated("3/2/2019"), options: Options{Dates: "dmy"},
		want: "patient,date,system,code\np,2019-02-03,x,a",
	}, {
		name: "both orders", files: dated("25/3/2019", "3/25/2019"),
		err: `line 3: column "date": 3/25/2019 has the month first`,
	}, {
		name: "a bare day number", files: dated("21915"),
		err: `line 2: .*--dates sas or --dates excel`,
	}, {
		name: "a SAS day", files: dated("21915"), options: Options{Dates: "sas"},
		want: "patient,date,system,code\np,2020-01-01,x,a",
	}, {
		name: "an Excel serial", files: dated("43831.5"), options: Options{Dates: "excel"},
		want: "patient,date,system,code\np,2020-01-01,x,a",
	}, {
		name: "a day that does not exist", files: dated("2019-02-30"),
		err: `line 2: column "date": "2019-02-30" is not a date`,
	}, {
		name: "no day, and no date", files: dated("2019-03-02", "2019-03", ""),
		want:    "patient,date,system,code\np,,x,b\np,,x,c\np,2019-03-02,x,a",
		tallies: map[reason]int{noDayOfMonth: 1, undated: 1},
	}})
}

func TestEncounters(t *testing.T) {
	const claimLines = "member_id,claim_id,svc_date,claim_status,dx1,dx2,cpt\n"
	runExamples(t, []example{{
		name:  "without dates, encounters keep their order",
		files: files{"a.csv": "patient,encounter,system,code\np,9,x,a\nq,1,x,a\np,10,x,b\np,2,x,c\np,9,x,d"},
		want:  "patient,encounter,system,code\np,9,x,a\np,9,x,d\np,10,x,b\np,2,x,c\nq,1,x,a",
	}, {
		name: "two deliveries, several lines and a cancellation",
		files: files{
			"1.csv": claimLines + "p,c1,2019-03-02,paid,I10,,99213\np,c1,2019-03-02,paid,I10,,36415\np,c2,2019-04-01,paid,E119,,\nq,c3,2019-04-01,paid,J449,,",
			"2.csv": claimLines + "p,c1,2019-03-02,paid,I10,,99213\np,c2,2019-04-01,VOID,E119,,\nq,c3,2019-04-01,Cancelled,,,",
		},
		want: `
			patient,encounter,date,system,code
			p,c1,2019-03-02,hcpcs,36415
			p,c1,2019-03-02,hcpcs,99213
			p,c1,2019-03-02,icd10cm,I10
			q,,,,`,
		tallies: map[reason]int{repeatedClaim: 2, repeatedCode: 3, cancelledRows: 2, dropped("rows that cancel a claim"): 2},
	}, {
		name: "a stay's diagnoses date from discharge, and a drug from its start",
		files: files{"a.csv": `
			patient,encounter,date,end,system,code
			p,s,2019-03-02,2019-03-09,icd10cm,I214
			p,s,2019-03-03,,icd10cm,I10
			p,s,2019-03-03,2019-04-01,ndc,00002143380
			p,s,,,icd10pcs,027034Z`},
		want: `
			patient,encounter,date,system,code,end
			p,s,2019-03-02,,,
			p,s,2019-03-03,ndc,00002143380,2019-04-01
			p,s,2019-03-09,icd10cm,I10,2019-03-09
			p,s,2019-03-09,icd10cm,I214,2019-03-09
			p,s,2019-03-09,icd10pcs,027034Z,`,
		tallies: map[reason]int{fromDischarge: 1},
	}, {
		name:  "a stay without an id holds together",
		files: files{"a.csv": "member_id,admit_date,discharge_date,dx\np,2019-03-02,2019-03-09,I214\np,2019-03-09,,I10"},
		want: `
			patient,encounter,date,system,code,end
			p,2019-03-02+,2019-03-02,,,
			p,2019-03-02+,2019-03-09,icd10cm,I214,2019-03-09
			p,,2019-03-09,icd10cm,I10,`,
	}, {
		name: "settings",
		files: files{"a.csv": `
			member_id,claim_id,pos,bill_type,rev_code,cpt
			p,1,23,,,99213
			p,2,,,,99283
			p,3,,131,0456,
			p,4,,131,0981,
			p,5,,111,0450,
			p,6,,,,99213
			p,7,11,,,99213`},
		want: `
			patient,encounter,setting,system,code
			p,1,emergency,hcpcs,99213
			p,2,emergency,hcpcs,99283
			p,3,emergency,revenue,0456
			p,4,emergency,revenue,0981
			p,5,inpatient,revenue,0450
			p,6,,hcpcs,99213
			p,7,office,hcpcs,99213`,
	}, {
		name: "measurements and links",
		files: files{"a.csv": `
			patient,system,code,value,time,link
			p,lab,hr,1.422e+04,47:30,
			p,lab,hr,<5,0.5,
			p,hcpcs,99213,,,E11.9`},
		want: `
			patient,system,code,value,time,link
			p,hcpcs,99213,,,icd10cm:E119
			p,lab,hr,,0.5,
			p,lab,hr,14220,47.5,`,
		tallies: map[reason]int{notANumber: 1},
	}})
}

func TestFilesAsUsersSaveThem(t *testing.T) {
	const want = "patient,date,age,system,code\np,2019-03-02,71.5,icd10cm,I10"
	runExamples(t, []example{{
		name:    "headers in another case and order, with spaces and an extra column",
		files:   files{"a.csv": "Code, AGE ,note,System,Patient,DATE\nI10,71.5,x,icd10cm,p,2019-03-02"},
		want:    want,
		reading: []string{"not read: note"},
	}, {
		name:    "a byte order mark, CRLF, semicolons, a decimal comma, a title and blank rows",
		files:   files{"a.csv": "\ufeffClaims export\r\n\r\npatient;date;age;system;code\r\n;;;;\r\np;2.3.2019;71,5;icd10cm;I10\r"},
		want:    want,
		tallies: map[reason]int{blankRows: 2, titleRows: 1},
	}, {
		name:  "tabs, and full-width digits",
		files: files{"a.tsv": "patient\tdate\tage\tsystem\tcode\np\t２０１９-03-02\t７１.５\ticd10cm\tI10"},
		want:  want,
	}, {
		name:    "other files are named",
		files:   files{"a.csv": want, "README.txt": "About", "notes.csv": "a,b\n1,2", "__MACOSX/._a.csv": "x"},
		want:    want,
		reading: []string{"Files that are not read: README.txt, notes.csv."},
	}, {
		name:  "a cut-off row",
		files: files{"a.csv": want + "\nq,2019-0"},
		err:   `a\.csv: line 3`,
	}, {
		name:  "a column that is there twice",
		files: files{"a.csv": "patient,system,code,Code\np,x,a,b"},
		err:   `two columns are named "code"`,
	}, {
		name:  "only a header",
		files: files{"a.csv": "patient,system,code"},
		err:   `a\.csv has no row`,
	}, {
		name:  "a missing file",
		files: files{}, only: "gone.csv",
		err: `gone\.csv`,
	}, {
		name:  "an unknown layout",
		files: files{"a.csv": want}, options: Options{Layout: "nis"},
		err: `"nis" is neither a file nor built in.*hcup`,
	}, {
		name:  "the wrong layout",
		files: files{"a.csv": "member,dx\np,I10"}, options: Options{Layout: "events"},
		err: `a\.csv does not fit the layout events: it has no column patient, system, code`,
	}})
}

func TestMeasurementsAsPhysioNetWritesThem(t *testing.T) {
	runExamples(t, []example{{
		name: "a mark for no value, an exponent, and a row with no parameter",
		files: files{
			"a.csv":  "id,Time,Parameter,Value\n1,00:00,Height,-1\n1,00:30,Urine,1.422e+04\n1,01:00,,1.9",
			"a.yaml": `{version: 1, tables: [{patient: id, codes: {columns: Parameter, system: icu, time: Time, value: {column: Value, except: "-1"}}}]}`,
		},
		options: Options{Layout: "a.yaml"},
		want:    "patient,system,code,value,time\n1,icu,Height,,0\n1,icu,Urine,14220,0.5",
		tallies: map[reason]int{rowWithoutCode: 1},
	}})
}
