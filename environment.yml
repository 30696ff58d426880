# conda env create -f environment.yml, or the same with mamba or micromamba
name: regkit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pip
  - pip:
      - -c constraints.txt
      - .
