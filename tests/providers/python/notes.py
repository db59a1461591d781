"""A provider on PyPI's `tf` framework, whose TLS certificate has an RSA key of 1024 bits."""

from pathlib import Path

from tf import iface, runner, types
from tf.schema import Attribute, Schema
from tf.utils import Diagnostics


class Note(iface.Resource):
    """A text file."""

    def __init__(self, provider: iface.Provider) -> None:
        pass

    @classmethod
    def get_name(cls) -> str:
        return "note"

    @classmethod
    def get_schema(cls) -> Schema:
        path = Attribute("path", types.String(), required=True, requires_replace=True)
        return Schema([path, Attribute("text", types.String(), required=True)])

    def create(self, ctx: iface.CreateContext, planned: iface.State) -> iface.State:
        Path(planned["path"]).write_text(planned["text"])
        return planned

    def read(self, ctx: iface.ReadContext, current: iface.State) -> iface.State:
        return {**current, "text": Path(current["path"]).read_text()}

    def update(
        self, ctx: iface.UpdateContext, current: iface.State, planned: iface.State
    ) -> iface.State:
        Path(planned["path"]).write_text(planned["text"])
        return planned

    def delete(self, ctx: iface.DeleteContext, current: iface.State) -> None:
        Path(current["path"]).unlink()


class Notes(iface.Provider):
    def get_model_prefix(self) -> str:
        return "notes_"

    def full_name(self) -> str:
        return "example.com/test/notes"

    def get_provider_schema(self, diags: Diagnostics) -> Schema:
        return Schema()

    def validate_config(self, diags: Diagnostics, config: iface.Config) -> None:
        pass

    def configure_provider(self, diags: Diagnostics, config: iface.Config) -> None:
        pass

    def get_data_sources(self) -> list[type[iface.DataSource]]:
        return []

    def get_resources(self) -> list[type[iface.Resource]]:
        return [Note]


runner.run_provider(Notes())
