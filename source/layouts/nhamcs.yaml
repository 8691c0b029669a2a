# The National Hospital Ambulatory Medical Care Survey's emergency visits since 2016, from NCHS.
version: 1
name: nhamcs
no_code: ["ZZZ*"]
notes:
  - Diagnoses and causes of injury are cut to four characters. Hospital discharge diagnoses and the checklist of chronic conditions are not read.
  - Drugs are read as Multum's second-level classes, in the system multum.
tables:
  - name: emergency visits
    has: [VMONTH, AGE, SEX, DIAG1, PATWT, IMMEDR, INJURY_ENC]
    drop:
      - {when: {column: YEAR, only: 1992-2015}, reason: "visits before 2016, whose codes have another form"}
    age: AGE
    sex: {column: SEX, map: {1: F, 2: M}, else: ""}
    race: {column: RACERETH, map: {1: white, 2: black, 3: hispanic, 4: other}, else: ""}
    weight: PATWT
    setting: {value: emergency}
    codes:
      - {columns: ["DIAG#", "CAUSE#"], system: icd10cm}
      - {columns: "RX#V2C#", system: multum}
