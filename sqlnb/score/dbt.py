"""The training pipeline as dbt models, with their descriptions and tests."""

import re
from pathlib import Path
from uuid import uuid4

from sqlnb.core.scorecard import Scorecard
from sqlnb.engine.templates import Sql, macros, render
from sqlnb.errors import OptionError
from sqlnb.score.training import NODES, nodes

_TABLE = '{{ config(materialized="table") }}'
_INCREMENTAL = (
    '{{ config(materialized="incremental", incremental_strategy="delete+insert", '
    'unique_key="counted_from") }}'
)


def dbt_files(
    card: Scorecard, name: str, folder: Path, train: str, score: str, incremental_by: str | None
) -> dict[str, str]:
    """The text of each file, by its name in the folder."""
    stem = re.sub(r"\W", "_", name, flags=re.ASCII)
    jinja = {node: f"{{{{ ref({f'{stem}_{node}'!r}) }}}}" for node in NODES}
    jinja |= {"train": _reference(train), "score": _reference(score), "this": "{{ this }}"}
    jinja |= {"if": "{% if is_incremental() %}", "endif": "{% endif %}"}
    marks = {key: Sql(f"mark_{uuid4().hex}") for key in jinja}
    if incremental_by is None:
        queries = nodes(card, marks["train"], marks["score"], marks)
    else:
        queries = nodes(card, Sql("__nb_new_rows"), marks["score"], marks, "__nb_is_latest")
        in_increments = macros("score/dbt.sql").in_increments
        queries["tallies"] = in_increments(queries["tallies"], incremental_by, marks)

    files = {}
    for node, query in queries.items():
        # dbt renders its files with Jinja, to which a brace in a user's text must not be syntax.
        text = str(query).replace("{", '{{ "{" }}').replace("\r", '{{ "\\r" }}')
        for key, mark in marks.items():
            text = text.replace(mark, jinja[key])
        config = _INCREMENTAL if node == "tallies" and incremental_by is not None else _TABLE
        files[f"{stem}_{node}.sql"] = f"{config}\n{text}\n"
    prefix = card.snapshot.settings.prefix
    schema = render(
        "score/dbt_schema.yml",
        stem=Sql(stem),
        nodes=list(queries),
        prefix=Sql(prefix) if re.fullmatch(r"[a-z_]*", prefix) else None,
    )
    return files | {_schema_name(folder, stem, schema): f"{schema}\n"}


def _reference(name: str) -> str:
    """A dbt model, or source.table."""
    if not re.fullmatch(r"\w+(\.\w+)?", name):
        raise OptionError(f'"{name}" is not the name of a dbt model, nor a source and its table.')
    call = "source({!r}, {!r})".format(*name.split(".")) if "." in name else f"ref({name!r})"
    return f"{{{{ {call} }}}}"


def _schema_name(folder: Path, stem: str, text: str) -> str:
    """schema.yml, unless the folder has one of the user's own, or of another model's."""
    usual = folder / "schema.yml"
    heading = text.splitlines()[0].encode()
    is_free = not usual.exists() or usual.read_bytes().splitlines()[:1] == [heading]
    own = f"{stem}_schema.yml"
    return usual.name if is_free and not (folder / own).exists() else own
