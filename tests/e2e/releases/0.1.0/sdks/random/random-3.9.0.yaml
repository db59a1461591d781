packageDeclarationVersion: 1
name: trestle
version: 0.1.0
parameterization:
    name: random
    version: 3.9.0
    value: eyJyZW1vdGUiOnsidXJsIjoicmVnaXN0cnkub3BlbnRvZnUub3JnL2hhc2hpY29ycC9yYW5kb20iLCJ2ZXJzaW9uIjoiMy45LjAifX0=
