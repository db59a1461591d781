"""Greets a random pet in a local file, through two unmodified Terraform providers."""

import pulumi
import pulumi_local as local
import pulumi_random as random

greeting: str = pulumi.Config().get("greeting", "Hello")

pet = random.Pet("pet", length=2)
password = random.Password("password", length=20)
local.File(
    "greeting",
    filename="greeting.txt",
    content=pulumi.Output.format("{0}, {1}!\n", greeting, pet.id),
)

pulumi.export("pet", pet.id)
pulumi.export("password", password.result)
