# The event table: one row for each code.
version: 1
name: events
tables:
  - name: events
    has: [patient, system, code]
    patient: patient
    encounter: encounter
    date: date
    setting: setting
    age: age
    sex: sex
    race: race
    weight: weight
    provider: provider
    numbered: numbered
    synthetic: synthetic
    codes:
      - {code: code, system: {column: system}, end: end, value: value, time: time, link: link}
