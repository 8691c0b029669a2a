# The OMOP Common Data Model, version 5.
version: 1
name: omop
notes:
  - A code is its source concept where the CONCEPT table has it, else its standard concept; without either it is the concept id, in the system omop.
  - Observation periods are read as enrolment.
lookups:
  - {name: vocabulary, has: [concept_id, vocabulary_id, concept_code], key: concept_id, value: vocabulary_id}
  - {name: code, has: [concept_id, vocabulary_id, concept_code], key: concept_id, value: concept_code}
tables:
  - name: persons
    has: [person_id, gender_concept_id, year_of_birth]
    patient: person_id
    sex: {column: gender_concept_id, map: {8507: M, 8532: F}, else: ""}
    race:
      column: race_concept_id
      map: {8527: white, 8516: black, 8515: asian, 8657: native american, 8557: pacific, 0: "", 8552: ""}
      else: other
    birth: {join: [year_of_birth, month_of_birth, day_of_birth], with: "-"}

  - name: deaths
    has: [person_id, death_date, death_type_concept_id]
    patient: person_id
    death: death_date

  - name: observation periods
    has: [person_id, observation_period_start_date, observation_period_end_date]
    patient: person_id
    enrolled: {from: observation_period_start_date, to: observation_period_end_date}

  - name: visits
    has: [person_id, visit_occurrence_id, visit_concept_id, visit_start_date]
    patient: person_id
    encounter: visit_occurrence_id
    date: visit_start_date
    end: visit_end_date
    provider: provider_id
    setting:
      column: visit_concept_id
      map: {9201: inpatient, 262: inpatient, 8717: inpatient, 9203: emergency, 8870: emergency, 9202: outpatient,
        8756: outpatient, 581477: office, 581458: pharmacy, 0: ""}
      else: other

  - name: conditions
    has: [person_id, condition_concept_id, condition_start_date]
    patient: person_id
    encounter: visit_occurrence_id
    date: condition_start_date
    codes:
      code:
        - {column: condition_source_concept_id, except: 0, lookup: code}
        - {column: condition_concept_id, except: 0, lookup: code}
        - {column: condition_concept_id, except: 0}
      system:
        first:
          - {column: condition_source_concept_id, except: 0, lookup: vocabulary}
          - {column: condition_concept_id, except: 0, lookup: vocabulary}
          - {value: omop}
        step: system-name

  - name: procedures
    has: [person_id, procedure_concept_id, procedure_date]
    patient: person_id
    encounter: visit_occurrence_id
    date: procedure_date
    codes:
      code:
        - {column: procedure_source_concept_id, except: 0, lookup: code}
        - {column: procedure_concept_id, except: 0, lookup: code}
        - {column: procedure_concept_id, except: 0}
      system:
        first:
          - {column: procedure_source_concept_id, except: 0, lookup: vocabulary}
          - {column: procedure_concept_id, except: 0, lookup: vocabulary}
          - {value: omop}
        step: system-name

  - name: drugs
    has: [person_id, drug_concept_id, drug_exposure_start_date]
    patient: person_id
    encounter: visit_occurrence_id
    date: drug_exposure_start_date
    codes:
      code:
        - {column: drug_source_concept_id, except: 0, lookup: code}
        - {column: drug_concept_id, except: 0, lookup: code}
        - {column: drug_concept_id, except: 0}
      system:
        first:
          - {column: drug_source_concept_id, except: 0, lookup: vocabulary}
          - {column: drug_concept_id, except: 0, lookup: vocabulary}
          - {value: omop}
        step: system-name
      end: drug_exposure_end_date
      days: days_supply

  - name: measurements
    has: [person_id, measurement_concept_id, measurement_date]
    patient: person_id
    encounter: visit_occurrence_id
    date: measurement_date
    codes:
      code:
        - {column: measurement_source_concept_id, except: 0, lookup: code}
        - {column: measurement_concept_id, except: 0, lookup: code}
        - {column: measurement_concept_id, except: 0}
      system:
        first:
          - {column: measurement_source_concept_id, except: 0, lookup: vocabulary}
          - {column: measurement_concept_id, except: 0, lookup: vocabulary}
          - {value: omop}
        step: system-name
      value: value_as_number
