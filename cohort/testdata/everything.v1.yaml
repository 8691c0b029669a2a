# Every key of version 1. It must open in every later release.
version: 1
name: everything
description: A made-up definition.
over: episodes
sex: female
age: 18-64
codes:
  a: test:A
  b:
    - test:B1
    - B2
  c: test:C
rule:
  any:
    - {codes: a, setting: [inpatient, emergency], age: 21+, sex: F, washout: 60d, washout-codes: [a, b]}
    - {all: [a, b, {none: c, within: 10d}], same: [day, stay, encounter, episode]}
    - {all: [b, c], apart: 7d, within: 90 days, ordered: true}
    - {codes: c, count: 3, apart: 1d, within: 365d}
exclude: test:X
