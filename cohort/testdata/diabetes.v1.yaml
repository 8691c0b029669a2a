version: 1
name: diabetes
description: One inpatient claim, or two outpatient claims 30 days apart.
codes:
  diabetes: icd9cm:250*,icd10cm:E10*,E11*
rule:
  any:
    - {codes: diabetes, setting: inpatient}
    - {codes: diabetes, setting: [office, outpatient], count: 2, apart: 30d}
