import sys
from types import SimpleNamespace

import pytest

from sqlnb.cli import main


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd):
    """The command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["sqlnb", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capfd.readouterr()
        assert bool(ended.value.code) == fails, (ended.value.code, err)
        return SimpleNamespace(out=out, err=err + str(ended.value.code or ""))

    return run
