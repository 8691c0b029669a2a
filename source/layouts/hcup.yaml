# HCUP's core files (NIS, KID, NRD and SID), from AHRQ: fixed-width with a SAS load program, or any table
# with the same column names.
version: 1
name: hcup
no_code: [invl, incn]
notes: Ready categories (DXCCSn) are read only from a file without diagnoses, since they repeat them.
tables:
  - name: ICD-9 discharges
    has: ["DX#", AGE, FEMALE, NDX]
    # A stay that could not be linked is a patient of its own.
    patient: &patient
      - {column: VisitLink, except: "-*"}
      - {column: NRD_VisitLink, except: "-*"}
      - join: [{value: stay}, [KEY, KEY_NRD]]
        with: "-"
        where: {first: [VisitLink, NRD_VisitLink], map: {"": unlinked}}
    encounter: &key [KEY, KEY_NIS, KEY_NRD, KEY_ED, RECNUM]
    order: &order [DaysToEvent, NRD_DaysToEvent]
    setting: &setting [{column: KEY_ED, else: emergency}, {value: inpatient}]
    age: AGE
    sex: &sex {column: FEMALE, map: {0: M, 1: F, "-*": ""}}
    race: &race
      column: RACE
      map: {1: white, 2: black, 3: hispanic, 4: asian or pacific, 5: native american, 6: other}
      else: ""
    weight: DISCWT
    codes: &codes
      - {columns: ["DX#", "ECODE#"], system: icd9cm}
      - {columns: ["I10_DX#", "I10_ECAUSE#"], system: icd10cm}
      - {columns: "DXCCS#", system: ccs, unless: "DX#"}
      - {columns: "PR#", system: icd9pcs}
      - {columns: "I10_PR#", system: icd10pcs}
      - {columns: DRG, system: drg}
      - {code: {column: DIED, only: 1, else: death}, system: person}

  - name: ICD-10 discharges
    has: ["I10_DX#"]
    patient: *patient
    encounter: *key
    order: *order
    setting: *setting
    age: AGE
    sex: *sex
    race: *race
    weight: DISCWT
    codes: *codes

  - name: discharges with categories
    has: ["DXCCS#"]
    patient: *patient
    encounter: *key
    order: *order
    setting: *setting
    age: AGE
    sex: *sex
    race: *race
    weight: DISCWT
    codes: *codes
