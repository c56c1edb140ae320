"""A model at one moment: structure, settings and counts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from sqlnb.core import limits
from sqlnb.core.decision import Decision
from sqlnb.core.options import Settings
from sqlnb.core.structure import Structure
from sqlnb.core.tally import Tally


@dataclass(frozen=True, eq=False)
class Snapshot:
    structure: Structure
    settings: Settings
    tally: Tally
    outputs: dict[str, str]  # each label, in sorted order, and the name of its probability
    decision: Decision = Decision()

    @classmethod
    def of(
        cls,
        structure: Structure,
        settings: Settings,
        tally: Tally,
        earlier: Snapshot | None = None,
    ) -> Snapshot:
        """A class keeps the output name that it had `earlier`, and the decision stays."""
        target = structure.target
        labels = target.sort(tally.labels)
        limits.check_classes(target.name, len(labels), len(structure.features))
        outputs = {label: earlier.outputs.get(label, "") if earlier else "" for label in labels}
        taken = {name.casefold() for name in outputs.values()}
        for label in (label for label in labels if not outputs[label]):
            is_whole_float = target.sql_type in ("DOUBLE", "FLOAT") and label.lstrip("-").isdigit()
            name = stem = f"p_{label}.0" if is_whole_float else f"p_{label}".replace("\0", " ")
            repeat = 1
            while name.casefold() in taken:
                repeat += 1
                name = f"{stem}_{repeat}"
            outputs[label] = name
            taken.add(name.casefold())
        if isinstance(settings.priors, Mapping):
            priors = {target.text(label): float(share) for label, share in settings.priors.items()}
            settings = replace(settings, priors=priors)
        made = cls(structure, settings, tally, outputs)
        return made.with_decision(earlier.decision) if earlier else made

    def with_decision(self, decision: Decision) -> Snapshot:
        return replace(self, decision=decision.storable(self))

    def with_structure(self, structure: Structure) -> Snapshot:
        return replace(self, structure=structure)

    def with_tally(self, tally: Tally) -> Snapshot:
        structure = replace(self.structure, is_as_fitted=False)
        return Snapshot.of(structure, self.settings, tally, self)

    @property
    def classes(self) -> list[str]:
        return list(self.outputs)
