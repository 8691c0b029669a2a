# The MIMIC-IV demo as one long Parquet table, close to MEDS: subject_id, time, code and value.
# The start of each code says what it is, as in DIAGNOSIS//ICD//9//496 and LAB//50912//mg/dL.
version: 1
name: mimic-iv-demo-events
shifted_dates: true
tables:
  - name: events
    drop:
      - when:
          column: code
          except: [MEDS_BIRTH, MEDS_DEATH, "GENDER//*", "DIAGNOSIS//ICD//*", "PROCEDURE//ICD//*", "MEDICATION//START//*", "LAB//*"]
        reason: transfers, infusions and other kinds of event that this layout does not read
    patient: subject_id
    date: {column: time, where: {column: code, except: MEDS_BIRTH}}
    birth: {column: time, where: {column: code, only: MEDS_BIRTH}}
    death: {column: time, where: {column: code, only: MEDS_DEATH}}
    sex: {column: code, match: "^GENDER//(.+)"}
    codes:
      - code: {column: code, match: '^DIAGNOSIS//ICD//\d+//(.+)'}
        system: icd
        version: &version {column: code, match: '^\w+//ICD//(\d+)//'}
      - code: {column: code, match: '^PROCEDURE//ICD//\d+//(.+)'}
        system: icdproc
        version: *version
      - code: {column: code, match: "^MEDICATION//START//(.+)"}
        system: drug
      - code: {column: code, match: '^LAB//(\d+)//'}
        system: lab
        value: value
        time: time         # the hour of the day
