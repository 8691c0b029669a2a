# CMS's Research Identifiable Files, with claim lines in the claims' own files or in files of their own.
version: 1
name: rif
notes:
  - A month counts as enrolled if it has Parts A and B and no HMO; drug cover also needs Part D.
  - Admitting diagnoses and reasons for the visit are not read.
tables:
  - name: beneficiaries
    has: [BENE_ID, BENE_BIRTH_DT, RFRNC_YR]
    patient: BENE_ID
    birth: BENE_BIRTH_DT
    death: &death [DEATH_DT, BENE_DEATH_DT]
    sex: &sex {first: [BENE_SEX_IDENT_CD, SEX_IDENT_CD, GNDR_CD], map: {1: M, 2: F}, else: ""}
    race: &race
      column: BENE_RACE_CD
      map: {1: white, 2: black, 3: other, 4: asian, 5: hispanic, 6: native american}
      else: ""
    step: medicare-enrolment

  - name: beneficiary summaries
    has: [BENE_ID, BENE_BIRTH_DT, BENE_ENROLLMT_REF_YR]
    patient: BENE_ID
    birth: BENE_BIRTH_DT
    death: *death
    sex: *sex
    race: *race
    step: medicare-enrolment

  - name: beneficiary history
    has: [BENE_ID, BENE_BIRTH_DT, BENE_SEX_IDENT_CD]
    patient: BENE_ID

  - name: claims
    has: [BENE_ID, CLM_ID, CLM_THRU_DT]
    drop:
      - &not_final {when: {column: FINAL_ACTION, only: "N"}, reason: rows that a later version of their claim replaced}
      - {when: {column: DML_IND, only: DELETE}, reason: rows that cancel a claim, claim: true}
      - {when: {column: CLM_FREQ_CD, only: 8}, reason: rows that cancel a claim, claim: true}
    patient: BENE_ID
    encounter: CLM_ID
    date: [CLM_FROM_DT, CLM_THRU_DT]
    end: CLM_THRU_DT
    birth: DOB_DT
    setting:
      - {column: LINE_PLACE_OF_SRVC_CD, step: place-of-service}
      - {column: NCH_CLM_TYPE_CD, map: {60-64: inpatient, 40: outpatient, 10: other, 20: other, 30: other, 50: other}, else: ""}
    provider: [PRF_PHYSN_NPI, PRVDR_NUM]
    codes:
      - {columns: PRNCPAL_DGNS_CD, system: icd, version: PRNCPAL_DGNS_VRSN_CD}
      - {columns: "ICD_DGNS_CD#", system: icd, version: "ICD_DGNS_VRSN_CD#"}
      - {columns: FST_DGNS_E_CD, system: icd, version: FST_DGNS_E_VRSN_CD}
      - {columns: "ICD_DGNS_E_CD#", system: icd, version: "ICD_DGNS_E_VRSN_CD#"}
      - {columns: LINE_ICD_DGNS_CD, system: icd, version: LINE_ICD_DGNS_VRSN_CD}
      - {columns: "ICD_PRCDR_CD#", system: icdproc, version: "ICD_PRCDR_VRSN_CD#", date: "PRCDR_DT#"}
      - {columns: CLM_DRG_CD, system: drg}
      - {code: {column: REV_CNTR, except: "0001"}, system: revenue, date: REV_CNTR_DT} # 0001 is the claim's total
      - columns: HCPCS_CD
        system: hcpcs
        date: [LINE_1ST_EXPNS_DT, REV_CNTR_DT]
        link:
          join: [{column: LINE_ICD_DGNS_VRSN_CD, map: {9: icd9cm, 0: icd10cm, "": icd}}, LINE_ICD_DGNS_CD]
          with: ":"
          where: LINE_ICD_DGNS_CD
      - {columns: LINE_NDC_CD, system: ndc}

  - name: prescription drug events
    has: [BENE_ID, PDE_ID, PROD_SRVC_ID]
    drop:
      - *not_final
      - {when: [{column: ADJSTMT_DLTN_CD, only: D}, {column: DML_IND, only: DELETE}], reason: rows that cancel a claim, claim: true}
    patient: BENE_ID
    encounter: {join: [{value: pde}, PDE_ID], with: ":"}
    date: SRVC_DT
    setting: {value: pharmacy}
    codes:
      - {columns: PROD_SRVC_ID, system: ndc, days: DAYS_SUPLY_NUM}
