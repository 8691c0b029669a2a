# A layout of version 1 that uses every key. Each later release must read it the same way.
version: 1
name: every-key
notes: A note.
synthetic: true
shifted_dates: true
dates: dmy
no_code: [XXX, "ZZ*"]
lookups:
  - {name: owner, files: "claims*", key: clm, value: who}
tables:
  - name: members
    files: members.txt
    skip_lines: 1
    width: 24
    fixed: {who: 1-2, sex: 3, born: 4-7, from: 8-15, to: 16-23, race: 24}
    patient: who
    sex: {column: sex, map: {1: M, 2: F}}
    race: {column: race, map: {W: white}, else: other}
    birth: born
    enrolled: &span {from: from, to: to}
    drug_covered: *span
  - name: claims
    drop:
      - {when: {column: state, only: V}, reason: voided claims, claim: true}
      - {when: {column: state, only: 90-99}, reason: test rows}
    patient: who
    encounter: clm
    date: [admit, seen]
    end: out
    death: died
    setting: {column: pos, step: place-of-service}
    provider: {join: [{value: npi}, doc], with: "-"}
    weight: wt
    codes:
      - {columns: "d#", system: icd, version: "v#"}
      - {columns: d1, system: ccs, unless: "d#"}
      - {columns: junk, skip: codes in the column junk}
      - {columns: [smoker], flags: "Y", system: habit}
      - {measures: [pulse], system: vital, time: clock}
  - name: lines
    patient: {column: clm, lookup: owner}
    encounter: clm
    codes:
      - {code: {column: item, match: "^cpt/(.+)"}, system: hcpcs, date: day, link: why}
      - {code: {column: item, except: "cpt/*"}, system: {column: kind}, split: true, where: kind, date: day, days: supply, value: dose}
  - name: absent
    has: [nothing]
    sheet: Other
    patient: who
    order: n
    age: age
    numbered: numbered
    synthetic: synthetic
    step: medicare-enrolment
    codes: {columns: nothing, system: x, end: last}
