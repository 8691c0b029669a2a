# The Tuva Project's claims input layer, with person_id or the older patient_id.
version: 1
name: tuva
tables:
  - name: eligibility
    has: [member_id, enrollment_start_date, enrollment_end_date, payer, payer_type, data_source]
    patient: &patient [person_id, patient_id, member_id]
    sex: gender
    race: race
    birth: birth_date
    death: death_date
    enrolled: {from: enrollment_start_date, to: enrollment_end_date}

  - name: medical claims
    has: [claim_id, claim_line_number, claim_type, claim_start_date, diagnosis_code_type, diagnosis_code_1]
    drop:
      - {when: {column: bill_type_code, match: "^0?[1-9].8$"}, reason: rows that cancel a claim, claim: true}
    patient: *patient
    encounter: claim_id
    date: [admission_date, claim_start_date, claim_line_start_date]
    end: [discharge_date, claim_end_date]
    setting:
      - {column: bill_type_code, step: bill-type}
      - {column: place_of_service_code, step: place-of-service}
    provider: [rendering_npi, billing_npi, facility_npi]
    codes:
      - {columns: "diagnosis_code_#", system: icd, version: diagnosis_code_type}
      - {columns: "procedure_code_#", system: icdproc, version: procedure_code_type, date: "procedure_date_#"}
      - {columns: hcpcs_code, system: hcpcs, date: claim_line_start_date}
      - {code: {column: revenue_center_code, except: "0001"}, system: revenue, date: claim_line_start_date}
      - {columns: ms_drg_code, system: drg}
      - {columns: apr_drg_code, system: apr-drg}
      - {columns: drg_code, system: {column: drg_code_type, map: {"apr*": apr-drg, "": drg}, else: drg}}

  - name: pharmacy claims
    has: [claim_id, claim_line_number, dispensing_date, ndc_code]
    patient: *patient
    encounter: claim_id
    date: dispensing_date
    setting: {value: pharmacy}
    codes:
      - {columns: ndc_code, system: ndc, days: days_supply}
