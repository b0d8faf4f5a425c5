# conda env create -f environment.yml
name: fruitlib
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint requirements.txt
      - --editable .[lab,dev]
