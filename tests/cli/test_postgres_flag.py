import pyarrow as pa

from tests.helpers import simple

ROWS = pa.Table.from_pandas(simple().reset_index())


def test_the_cli_has_the_same_verbs(postgres, cli):
    name, server = postgres.load(ROWS)[1], ("--postgres", postgres.server)
    cli("fit", name, "--target", "y", *server)
    assert "400 rows" in cli("update", name, *server).out
    assert "accuracy" in cli("evaluate", name, *server).out
    assert len(cli("predict", name, *server).out.splitlines()) == 201
    cli("predict", name, "--into", f"{name}_scored", "--view", *server)
    assert len(postgres.query(f"select prediction from {name}_scored")) == 200
