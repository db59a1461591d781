resources:
  explicit:
    type: pulumi:providers:random
  pet:
    type: random:index:Pet
    properties:
      keepers: {empty: ""}
  password:
    type: random:index:Password
    properties:
      length: 12
    options:
      provider: ${explicit}
