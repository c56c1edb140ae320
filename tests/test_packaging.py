"""Installed outside the checkout, the package carries its SQL and runs the main job."""

import os
import subprocess
import sys

import pytest

from tests.helpers import PENGUINS, ROOT

JOB = f"""
import sqlnb, sys
assert sqlnb.__file__.startswith(sys.argv[1]), sqlnb.__file__
model = sqlnb.fit({PENGUINS!r}, "species")
assert model.verify({PENGUINS!r}).ok
model.report("report.html", {PENGUINS!r})
"""


def run(*arguments, **more):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, **more
    )
    assert done.returncode == 0, done.stderr


def install_and_run(what, folder):
    site = folder / "site"
    run("-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", site, what)
    assert not (site / "sqlnb/sql").is_symlink()
    run("-c", JOB, site, cwd=folder, env=os.environ | {"PYTHONPATH": str(site)})


def test_from_a_wheel_built_from_the_sdist(tmp_path):
    run("-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT)
    install_and_run(next(tmp_path.glob("*.whl")), tmp_path)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_from_a_git_url(tmp_path):
    install_and_run(f"git+{ROOT.as_uri()}", tmp_path)
