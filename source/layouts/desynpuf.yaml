# CMS's Data Entrepreneurs' Synthetic Public Use File, 2008 to 2010.
version: 1
name: desynpuf
synthetic: true
no_code: [OTHER, XX000, OTH]
notes:
  - A year counts as enrolled if it has Parts A and B and no HMO throughout, or until death.
  - Admitting diagnoses are not read. Carrier claims have no place of service, so only their visit codes give a setting.
tables:
  - name: beneficiaries
    has: [DESYNPUF_ID, BENE_BIRTH_DT]
    patient: DESYNPUF_ID
    birth: BENE_BIRTH_DT
    death: BENE_DEATH_DT
    sex: {column: BENE_SEX_IDENT_CD, map: {1: M, 2: F}, else: ""}
    race: {column: BENE_RACE_CD, map: {1: white, 2: black, 3: other, 5: hispanic}, else: ""}
    step: medicare-enrolment

  - name: inpatient claims
    has: [DESYNPUF_ID, CLM_ID, SEGMENT, CLM_DRG_CD]
    patient: DESYNPUF_ID
    encounter: CLM_ID
    date: [CLM_ADMSN_DT, CLM_FROM_DT]
    end: [NCH_BENE_DSCHRG_DT, CLM_THRU_DT]
    setting: {value: inpatient}
    provider: PRVDR_NUM
    codes: &institutional
      - {columns: "ICD9_DGNS_CD_#", system: icd9cm}
      - {columns: ICD9_PRCDR_CD_1, system: icd9pcs}
      - columns: [ICD9_PRCDR_CD_2, ICD9_PRCDR_CD_3, ICD9_PRCDR_CD_4, ICD9_PRCDR_CD_5, ICD9_PRCDR_CD_6]
        skip: codes in ICD9_PRCDR_CD_2 to 6, where DE-SynPUF has diagnoses and not procedures
      - {columns: "HCPCS_CD_#", system: hcpcs}
      - {columns: CLM_DRG_CD, system: drg}

  - name: outpatient claims
    has: [DESYNPUF_ID, CLM_ID, SEGMENT]
    patient: DESYNPUF_ID
    encounter: CLM_ID
    date: CLM_FROM_DT
    end: CLM_THRU_DT
    setting: {value: outpatient}
    provider: PRVDR_NUM
    codes: *institutional

  - name: carrier claims
    has: [DESYNPUF_ID, CLM_ID, "LINE_ICD9_DGNS_CD_#"]
    patient: DESYNPUF_ID
    encounter: CLM_ID
    date: CLM_FROM_DT
    end: CLM_THRU_DT
    setting: {column: HCPCS_CD_1, map: {99201-99215: office, 99221-99223: inpatient, 99231-99239: inpatient}, else: ""}
    provider: PRF_PHYSN_NPI_1
    codes:
      - {columns: ["ICD9_DGNS_CD_#", "LINE_ICD9_DGNS_CD_#"], system: icd9cm}
      - columns: "HCPCS_CD_#"
        system: hcpcs
        link: {join: [{value: icd9cm}, "LINE_ICD9_DGNS_CD_#"], with: ":"}

  - name: prescription drug events
    has: [DESYNPUF_ID, PDE_ID]
    patient: DESYNPUF_ID
    encounter: {join: [{value: pde}, PDE_ID], with: ":"}
    date: SRVC_DT
    setting: {value: pharmacy}
    codes:
      - {columns: PROD_SRVC_ID, system: ndc, days: DAYS_SUPLY_NUM}
