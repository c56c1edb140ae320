"""The verbs for one case at a time, of which only some findings may be known."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from sqlnb.cli.app import command
from sqlnb.cli.flags import from_json
from sqlnb.errors import OptionError

if TYPE_CHECKING:
    from sqlnb.cli.session import Session
    from sqlnb.model import Model

QUESTIONS_SHOWN = 3

Findings = Annotated[
    list[str] | None,
    Argument(
        help="What is known: COLUMN=VALUE, COLUMN alone for one that is present, or a JSON object.",
        show_default=False,
    ),
]


@command("predict-one", "Decision", "Priors", "Output columns")
def predict_one(session: "Session", findings: Findings = None) -> None:
    """Rank the classes for one case, with the reasons for each."""
    from sqlnb.present.document import Document

    model = session.model()
    known = _parsed(findings or [], model)
    case = model.predict_one(known, **session.options)
    questions = model.next_questions(known, priors=session.options.get("priors"))
    useful = questions[questions["expected_information"] >= 0.005][:QUESTIONS_SHOWN]
    advice = [f"Most useful to know next: {', '.join(useful['column'])}."] if len(useful) else []
    page = case.describe()
    session.out.show(
        Document(page.title, [*page.parts, *advice]),
        {**case, "ranking": case.ranking, "reasons": case.reasons, "next_questions": questions},
    )


@command("next-questions", "Priors")
def next_questions(session: "Session", findings: Findings = None) -> None:
    """Rank the unknown columns by the bits that each is expected to tell."""
    model = session.model()
    session.out.table(model.next_questions(_parsed(findings or [], model), **session.options))


def _parsed(findings: list[str], model: "Model") -> dict[str, Any]:
    if len(findings) == 1 and findings[0].startswith("{"):
        return from_json(findings[0])
    types = {column.name.lower(): column.type for column in model.snapshot.structure.columns}
    known: dict[str, Any] = {}
    for finding in findings:
        name, has_value, value = finding.partition("=")
        column_type = types.get(name.strip().lower())
        if name in known:
            raise OptionError(f'"{name}" is given twice. Give each column once.')
        if not has_value and column_type not in ("number", "boolean", None):
            raise OptionError(f'"{name}" needs a value. Write {name}=VALUE.')
        if not has_value:
            known[name] = True
        else:
            known[name] = (value.split(",") if column_type == "list" else value) or None
    return known
