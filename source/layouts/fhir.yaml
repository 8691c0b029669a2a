# FHIR ExplanationOfBenefit, Patient and Coverage resources, alone, in bundles or as NDJSON. claimml
# makes each JSON file a table with a row for each resource and each of its codes, which this reads.
version: 1
name: fhir
notes: Of a concept with several codings, the first is read.
tables:
  - name: FHIR resources
    has: [resource, patient, id, element, system, code, link_system]
    drop:
      - when: {column: status, only: [cancelled, entered-in-error]}
        reason: rows of cancelled resources
        claim: true
      - when: [{column: status, only: draft}, {column: use, only: [preauthorization, predetermination]}]
        reason: rows of drafts and of care that was only proposed
    patient: patient
    encounter: {column: id, where: &claim {column: resource, only: ExplanationOfBenefit}}
    date: {first: [start, date], where: *claim}
    end: {column: end, where: *claim}
    setting:
      - {column: place, step: place-of-service}
      - column: type
        map: {"*snf*": other, "*hospice*": other, "*hha*": other, "*inpatient*": inpatient, "*outpatient*": outpatient,
          "*pharmacy*": pharmacy, "*pde*": pharmacy}
        else: ""
    sex: gender
    birth: birth
    death: death
    enrolled:
      from: {column: start, where: &coverage {column: resource, only: Coverage}}
      to: {column: end, where: *coverage}
    codes:
      code: code
      system:
        join: [element, system]
        map:
          "* *snomed*": snomed
          "* *rxnorm*": rxnorm
          "* *ndc*": ndc
          "* *loinc*": loinc
          "* *cpt*": hcpcs
          "* *hcpcs*": hcpcs
          "diagnosis *icd-9*": icd9cm
          "diagnosis *icd-10*": icd10cm
          "diagnosis *": icd
          "procedure *": icdproc
          "revenue *": revenue
          "drg *": drg
        else: fhir-item
      where: {column: system, map: {"*data-absent-reason": "", "*NullFlavor": "", "": given}}
      date: date
      days: days
      link:
        join: [{column: link_system, map: {"*snomed*": snomed, "*icd-9*": icd9cm, "*icd-10*": icd10cm, "": icd}, else: icd}, link]
        with: ":"
        where: link
