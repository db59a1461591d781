import os

import pulumi
import pulumi_postgresql as pg

edited = "EDITED" in os.environ

app = pg.Role("app", login=True, password="password-of-the-app")
schema = pg.Schema("reports", name="reports", owner=app.name)
pg.Grant(
    "grant",
    database="postgres",
    role=app.name,
    schema="public" if edited else schema.name,
    object_type="schema",
    privileges=["CREATE"],
)
pg.Function(
    "answer",
    name="answer",
    returns="bigint" if edited else "integer",
    language="sql",
    body="SELECT 42",
)
pg.Role(
    "adopted",
    name="by_hand",
    connection_limit=3,
    opts=pulumi.ResourceOptions(import_="by_hand"),
)
seen = pg.Role.get("seen", "looked_up")
schemas = pg.get_schemas_output(database="postgres", like_any_patterns=[schema.name])

pulumi.export("app", app.name)
pulumi.export("limit", seen.connection_limit)
pulumi.export("schemas", schemas.schemas)
