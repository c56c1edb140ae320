"""What counts as padding, and as no value."""

# Cells that mean "no value" among numbers, after trimming.
MISSING_SPELLINGS = (
    *("", "NA", "N/A", "n/a", "na", "n.a.", "N.A.", "<NA>", ".", "?", "-", "--", "–", "—"),
    *("NULL", "null", "Null", r"\N", "NaN", "nan", "NAN", "None", "none"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"),
)
