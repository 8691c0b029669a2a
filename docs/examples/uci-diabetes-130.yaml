# "Diabetes 130-US hospitals for years 1999-2008" (Strack and others, UCI repository): one row for each stay.
version: 1
name: uci-diabetes-130
tables:
  - name: stays
    patient: patient_nbr
    encounter: encounter_id
    order: encounter_id    # there are no dates, but the ids rise with time
    setting: {value: inpatient}
    age: age               # bands such as [70-80)
    sex: gender
    race: race
    codes:
      - {columns: "diag_#", system: icd9cm}
      # One column for each drug. The column's name is the code, where the cell says it was given.
      - system: drug
        flags: [Steady, Up, Down]
        columns: [metformin, repaglinide, nateglinide, chlorpropamide, glimepiride, acetohexamide, glipizide,
          glyburide, tolbutamide, pioglitazone, rosiglitazone, acarbose, miglitol, troglitazone, tolazamide,
          examide, citoglipton, insulin, glyburide-metformin, glipizide-metformin, glimepiride-pioglitazone,
          metformin-rosiglitazone, metformin-pioglitazone]
