# The Medical Expenditure Panel Survey's files of visits, from AHRQ, for the years in which they carry
# their own condition codes (to 2012).
version: 1
name: meps
notes: Conditions are read as CCS categories and as three-digit ICD-9-CM categories; MEPS assigns the first from the full code.
tables:
  - name: office visits
    has: [DUPERSID, EVNTIDX, OBDATEYR]
    patient: &patient {join: [PANEL, DUPERSID], with: ""}
    encounter: EVNTIDX
    date:
      join: [OBDATEYR, {column: OBDATEMM, except: "-*"}, {column: OBDATEDD, except: "-*"}]
      with: "-"
    setting: {value: office}
    weight: &weight "PERWT#F"
    codes:
      - {columns: "OBICD#X", system: icd9cm}
      - {columns: "OBCCC#X", system: ccs}
      - {columns: "OBPRO#X", system: icd9pcs}

  - name: outpatient visits
    has: [DUPERSID, EVNTIDX, OPDATEYR]
    patient: *patient
    encounter: EVNTIDX
    date:
      join: [OPDATEYR, {column: OPDATEMM, except: "-*"}, {column: OPDATEDD, except: "-*"}]
      with: "-"
    setting: {value: outpatient}
    weight: *weight
    codes:
      - {columns: "OPICD#X", system: icd9cm}
      - {columns: "OPCCC#X", system: ccs}
      - {columns: "OPPRO#X", system: icd9pcs}

  - name: emergency visits
    has: [DUPERSID, EVNTIDX, ERDATEYR]
    patient: *patient
    encounter: EVNTIDX
    date:
      join: [ERDATEYR, {column: ERDATEMM, except: "-*"}, {column: ERDATEDD, except: "-*"}]
      with: "-"
    setting: {value: emergency}
    weight: *weight
    codes:
      - {columns: "ERICD#X", system: icd9cm}
      - {columns: "ERCCC#X", system: ccs}
      - {columns: "ERPRO#X", system: icd9pcs}
