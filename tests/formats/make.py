"""Make the present format's fixtures: `python -m tests.formats.make`. Those of a released format never change."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import apsw

from pulsemem.graph import connect
from pulsemem.graph.engine.system_tables import FORMAT_VERSION

from ..graph.filling import fill


def main():
    database, export = (Path(__file__).with_name(f"format-{FORMAT_VERSION}.{end}") for end in ("sqlite", "jsonl"))
    with tempfile.TemporaryDirectory() as scratch:
        made = Path(scratch, "made.db")
        with connect(made) as store:
            store.keys.create("app", read=["company"], write=["ada"])
            fill(store.memory("ada"))
            with closing(apsw.Connection(str(made))) as live:  # Now, so that it holds work for consolidation too.
                live.execute("VACUUM INTO ?", [str(Path(scratch, database.name))])
            store.export_memories(export)
        shutil.copy(Path(scratch, database.name), database)


if __name__ == "__main__":
    main()
