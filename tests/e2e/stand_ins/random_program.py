"""A program on the published pulumi-random SDK. `EDITED` changes it."""

import os

import pulumi
import pulumi_random as random

edited = "EDITED" in os.environ
explicit = pulumi.ResourceOptions(provider=random.Provider("explicit"))

keepers = {"empty": "", "hidden": pulumi.Output.secret("marked-in-the-program")}
pet = random.RandomPet("pet", length=3 if edited else 2, keepers=keepers)
random.RandomId("id", byte_length=4, prefix=pet.id)
password = random.RandomPassword("password", length=20, override_special="<&>")
random.RandomString("string", length=6, special=False, opts=explicit)
random.RandomInteger("integer", min=1, max=2**53)
random.RandomShuffle("shuffle", inputs=["a", "b", "c"], result_count=2)
random.RandomBytes("bytes", length=12 if edited else 8)
random.RandomUuid("uuid")
if edited:
    random.RandomInteger("added", min=5, max=5)

pulumi.export("pet", pet.id)
pulumi.export("password", password.result)
