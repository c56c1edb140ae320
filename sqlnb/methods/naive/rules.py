"""Class association rules as 0/1 features: mined from a sample, or given by the user."""

from collections.abc import Mapping
from dataclasses import replace

from sqlnb.core.options import Options
from sqlnb.core.specs import Condition, Rule
from sqlnb.core.structure import Choice, Structure
from sqlnb.count.scan import class_sizes
from sqlnb.features.sample import stratified_sample
from sqlnb.methods.naive.mining import items_of, mine
from sqlnb.methods.naive.pruning import covering, improving
from sqlnb.methods.naive.rule_syntax import parse_rule
from sqlnb.sources import Source

Reasons = dict[tuple[Condition, ...], str]  # why each rule is in the model


def add_rules(source: Source, structure: Structure, options: Options) -> Structure:
    if options.rules is True:
        reasons = _mined(source, structure, options)
    else:
        given = [options.rules] if isinstance(options.rules, str | Mapping) else options.rules
        reasons = {parse_rule(rule, structure): "as asked" for rule in given}
    rules = [Rule(f"rule: {' and '.join(map(str, tests))}", tests) for tests in reasons]
    notes = [Choice(rule.name, rule.kind, reasons[rule.conditions]) for rule in rules]
    return replace(
        structure, features=(*structure.features, *rules), choices=(*structure.choices, *notes)
    )


def _mined(source: Source, structure: Structure, options: Options) -> Reasons:
    sizes = class_sizes(source, structure, options.sample_weight)
    sample = stratified_sample(source, structure, sizes, options.sample_weight, options.seed)
    items = items_of(structure, sample)
    kept = improving(covering(mine(items, options), items), items, options.alpha)
    classes = list(sizes)
    return {
        items.conditions_of(rule): f"mined: {rule.confidence:.0%} are {classes[rule.klass]}"
        for rule in kept
    }
