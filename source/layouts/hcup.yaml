# HCUP's core files (NIS, KID, NRD and SID), from AHRQ: fixed-width or CSV with a SAS load program, or any
# table with the same column names.
version: 1
name: hcup
no_code: [invl, incn]
notes: Ready categories (DXCCSn) are read only from a file without diagnoses, since they repeat them.
# In 2015 the national samples' codes lie apart, in the DX_PR_GRPS files, and the core file has the rest.
lookups:
  - {name: link, has: &core [AGE, FEMALE], key: &keys [KEY_NIS, KEY_NRD], value: NRD_VisitLink}
  - {name: order, has: *core, key: *keys, value: NRD_DaysToEvent}
  - {name: age, has: *core, key: *keys, value: AGE}
  - {name: female, has: *core, key: *keys, value: FEMALE}
  - {name: race, has: *core, key: *keys, value: RACE}
  - {name: weight, has: *core, key: *keys, value: DISCWT}
  - {name: died, has: *core, key: *keys, value: DIED}
tables:
  - name: ICD-9 discharges
    has: ["DX#", AGE, FEMALE, NDX]
    # A link holds only within one state, or one year of the NRD. A stay without one is a patient of its own.
    patient: &patient
      - {join: [HOSPST, VisitLink], with: "-", where: {column: HOSPST, where: {column: VisitLink, except: "-*"}}}
      - {join: [YEAR, NRD_VisitLink], with: "-", where: {column: YEAR, where: {column: NRD_VisitLink, except: "-*"}}}
      - {column: VisitLink, except: "-*"}
      - {column: NRD_VisitLink, except: "-*"}
      - join: [{value: stay}, [KEY, KEY_NRD]]
        with: "-"
        where: {first: [VisitLink, NRD_VisitLink], map: {"": unlinked}}
    encounter: &key [KEY, KEY_NIS, KEY_NRD, KEY_ED, RECNUM]
    order: &order [DaysToEvent, NRD_DaysToEvent]
    setting: &setting [{column: KEY_ED, else: emergency}, {value: inpatient}]
    age: AGE
    sex: &sex {column: FEMALE, map: &sexes {0: M, 1: F, "-*": ""}}
    race: &race
      column: RACE
      map: &races {1: white, 2: black, 3: hispanic, 4: asian or pacific, 5: native american, 6: other}
      else: ""
    weight: DISCWT
    codes: &codes
      - &dx9 {columns: ["DX#", "ECODE#"], system: icd9cm}
      - &dx10 {columns: ["I10_DX#", "I10_ECAUSE#"], system: icd10cm}
      - {columns: ["DXCCS#", "E_CCS#"], system: ccs, unless: "DX#"}
      - &pr9 {columns: "PR#", system: icd9pcs}
      - &pr10 {columns: "I10_PR#", system: icd10pcs}
      - &drg {columns: DRG, system: drg}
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

  - name: codes of 2015, to September
    files: &apart "*2015Q*DX_PR_GRPS*"
    has: ["DX#", NDX]
    patient: &its-patient
      - {join: [{value: "2015"}, {first: {column: KEY_NRD, lookup: link}, except: "-*"}], with: "-"}
      - {join: [{value: stay}, KEY_NRD], with: "-", where: {column: KEY_NRD, lookup: link, map: {"": unlinked}}}
    encounter: *key
    order: &its-order {column: KEY_NRD, lookup: order}
    setting: *setting
    age: &its-age {first: *keys, lookup: age}
    sex: &its-sex {first: *keys, lookup: female, map: *sexes}
    race: &its-race {first: *keys, lookup: race, map: *races, else: ""}
    weight: &its-weight {first: *keys, lookup: weight}
    codes: &its-codes
      - *dx9
      - *dx10
      - *pr9
      - *pr10
      - *drg
      - {code: {first: {first: *keys, lookup: died}, only: 1, else: death}, system: person}

  - name: codes of 2015, from October
    files: *apart
    has: ["I10_DX#", I10_NDX]
    patient: *its-patient
    encounter: *key
    order: *its-order
    setting: *setting
    age: *its-age
    sex: *its-sex
    race: *its-race
    weight: *its-weight
    codes: *its-codes
