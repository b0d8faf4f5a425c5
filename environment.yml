# conda env create -f environment.yml
name: fruitlib
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pip:
      - --constraint requirements.txt
      - --editable .[lab,dev]
