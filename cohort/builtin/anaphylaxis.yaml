version: 1
name: anaphylaxis
description: >-
  Anaphylaxis after Walsh and others (2013), in the ICD-10 form of FDA Sentinel. The patterns for adverse effects
  in T36-T50 stand in for Sentinel's explicit list.
over: episodes
codes:
  anaphylaxis:
    - icd10cm:T78.2XXA,T88.6XXA,T80.51XA,T80.52XA,T80.59XA,T78.0*A
    - icd9cm:995.0,999.41,999.42,999.49,995.60-995.69
  # List I: bronchospasm, stridor or injected diphenhydramine.
  airway or antihistamine:
    - icd10cm:J98.01,R06.1
    - icd9cm:519.11,786.1
    - hcpcs:J1200
  # List II: hypotension, injected epinephrine or resuscitation.
  shock or rescue:
    - icd10cm:I95.9
    - icd9cm:458.9
    - hcpcs:J0170,J0171,92950
    - icd10pcs:5A12012,5A1221Z
    - icd9pcs:99.60
  # List C.
  allergy or adverse effect:
    - icd10cm:T78.40XA,T78.49XA,T88.59XA,T88.7XXA
    - icd10cm:T36*5A,T37*5A,T38*5A,T39*5A,T4*5A,T50*5A
    - icd10cm:T36*5XA,T37*5XA,T38*5XA,T39*5XA,T4*5XA,T50*5XA
    - icd9cm:995.2,995.22,995.23,995.27,995.29,995.3,E930-E949
  urticaria or angioedema:
    - icd10cm:L50*,T78.3XXA
    - icd9cm:708*,995.1
  epinephrine: hcpcs:J0170,J0171
  # CPT has no free descriptions, so no stem finds these.
  intubation or allergy test: hcpcs:31500,95004-95199
case: anaphylaxis
treatment: epinephrine
mimic: [allergy or adverse effect, urticaria or angioedema]
filter: intubation or allergy test
stems: [allerg, anaph, epinephrine, endotracheal]
rules:
  Walsh:
    any:
      - {codes: anaphylaxis, setting: [inpatient, emergency], washout: 60d}
      - all:
          - {codes: anaphylaxis, setting: [outpatient, office]}
          - {codes: [airway or antihistamine, shock or rescue]}
        same: day
      - all:
          - {codes: allergy or adverse effect, setting: [inpatient, emergency]}
          - airway or antihistamine
          - shock or rescue
        same: [day, stay]
