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
  - caption: Manual
    chapters:
      - file: building
      - file: own-data
      - file: own-boxes
      - file: own-scans
      - file: speed
      - file: references
