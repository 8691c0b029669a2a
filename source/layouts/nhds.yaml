# The National Hospital Discharge Survey's public-use file for 2010, from NCHS.
version: 1
name: nhds
notes: The admitting diagnosis is not read.
tables:
  - name: discharges
    files: ["nhds10.pu*", "nhds10*.txt"]
    width: 149
    fixed:
      age_unit: 4
      age: 5-6
      sex: 7
      race: 8
      discharge_status: 12
      weight: 21-25
      dx1: 28-32
      dx2: 33-37
      dx3: 38-42
      dx4: 43-47
      dx5: 48-52
      dx6: 53-57
      dx7: 58-62
      dx8: 63-67
      dx9: 68-72
      dx10: 73-77
      dx11: 78-82
      dx12: 83-87
      dx13: 88-92
      dx14: 93-97
      dx15: 98-102
      proc1: 103-106
      proc2: 107-110
      proc3: 111-114
      proc4: 115-118
      proc5: 119-122
      proc6: 123-126
      proc7: 127-130
      proc8: 131-134
      drg: 139-141
    age:
      join: [age, {column: age_unit, map: {1: years, 2: months, 3: days}}]
    sex: {column: sex, map: {1: M, 2: F}}
    race:
      column: race
      map: {1: white, 2: black, 3: native american, 4: asian, 5: pacific, 6: other, 8: multiple, 9: ""}
    weight: weight
    setting: {value: inpatient}
    codes:
      - {columns: "dx#", system: icd9cm}
      - {columns: "proc#", system: icd9pcs}
      - {columns: drg, system: drg}
      - {code: {column: discharge_status, only: 6, else: death}, system: person}
