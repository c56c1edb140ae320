import os
import signal
import subprocess
import sys
import tempfile

import pytest

from sqlnb.engine.workspace import Workspace, remove_abandoned
from sqlnb.errors import DatabaseError
from tests.helpers import disk_of

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

HOLDS_A_COPY_AND_A_DRAFT = """
import sys, time
from pathlib import Path
from sqlnb.engine.workspace import Workspace

copy, draft = Workspace(), Workspace(within=Path(sys.argv[1]))
for workspace in (copy, draft):
    workspace.path(".txt").write_text("private")
print("ready", flush=True)
time.sleep(60)
"""


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_leaves_nothing_or_else_the_next_run_removes_it(tmp_path, name):
    temporary, outputs = tmp_path / "tmp", tmp_path / "out"
    others = temporary / ".sqlnb-not-ours"
    others.mkdir(parents=True)
    outputs.mkdir()
    command = [sys.executable, "-c", HOLDS_A_COPY_AND_A_DRAFT, outputs]
    environment = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        remove_abandoned(temporary)
        assert len(list(tmp_path.rglob("*.txt"))) == 2  # they are in use
        process.send_signal(signal.Signals[name])
    assert process.returncode == -signal.Signals[name]
    if name == "SIGKILL":
        assert len(list(tmp_path.rglob("*.txt"))) == 2
        remove_abandoned(temporary)
    assert sorted(tmp_path.rglob("*")) == [outputs, temporary, others]


def test_the_application_keeps_its_own_handler():
    before = signal.signal(signal.SIGTERM, print)
    try:
        with Workspace() as workspace:
            assert workspace.folder.stat().st_mode & 0o077 == 0
            assert signal.getsignal(signal.SIGTERM) is print
        assert signal.getsignal(signal.SIGTERM) is print and not workspace.folder.exists()
    finally:
        signal.signal(signal.SIGTERM, before)


def test_a_full_temporary_folder_is_named():
    with pytest.raises(DatabaseError, match="TMPDIR") as raised:  # noqa: SIM117
        with Workspace() as workspace, workspace.writing() as path, disk_of(10):
            path.write_text("more than ten bytes")
    assert tempfile.gettempdir() in str(raised.value)
