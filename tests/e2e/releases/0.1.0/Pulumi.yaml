name: test
runtime: yaml
packages:
  random:
    source: trestle
    version: 0.1.0
    parameters:
      - hashicorp/random
      - 3.9.0
