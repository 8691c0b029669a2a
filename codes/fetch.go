package codes

// A Publication is a code table that its publisher offers for download.
type Publication struct {
	Name, Title, URL string
}

// Publications lists the tables that can be fetched.
var Publications = []Publication{
	{"ccs", "AHRQ Clinical Classifications Software for ICD-9-CM, 2015", "https://hcup-us.ahrq.gov/toolssoftware/ccs/Single_Level_CCS_2015.zip"},
}
