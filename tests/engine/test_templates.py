import os
import subprocess
import sys
from functools import partial


def test_compiled_templates_are_kept_for_each_dialect(tmp_path):
    program = (
        "from sqlnb.engine.templates import Sql, macros\n"
        "for dialect in ('duckdb', 'postgres'):\n"
        "    print(macros('features/reading.sql', dialect).word_as_truth(Sql('x'), Sql('y'), None))"
    )
    settings = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(tmp_path)}
    run = partial(subprocess.check_output, [sys.executable, "-c", program], env=settings, text=True)
    fresh = run()
    assert list(tmp_path.rglob("template-postgres-*"))
    assert run() == fresh
    assert ["float8" in line for line in fresh.splitlines()] == [False, True]
