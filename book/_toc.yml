format: jb-book
root: index
parts:
  - caption: Walnut defects
    chapters:
      - glob: walnut/*
  - caption: Cherry defects
    chapters:
      - glob: cherry/*
  - caption: Blueberry maturity
    chapters:
      - glob: blueberry/*
  - caption: Pear bruises
    chapters:
      - glob: pear/*
  - caption: From a score to a sorting line
    chapters:
      - glob: line/*
  - caption: Across the papers
    chapters:
      - file: across/scoreboard
      - file: readings
      - file: across/leakage
      - file: across/choosing
  - caption: Labs
    chapters:
      - file: teaching
      - glob: labs/*
  - caption: Manual
    chapters:
      - file: building
      - file: own-data
      - file: own-line
      - file: own-boxes
      - file: own-scans
      - file: python
      - file: publishing
      - file: speed
  - caption: Reference
    chapters:
      - file: datasets
      - file: glossary
      - file: reference
      - file: references
