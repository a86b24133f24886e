"""The `pulsemem graph` command."""

from pathlib import Path

import click

from ..options import chosen_memories, memory_option, store_option


@click.command()
@click.argument(
    "file", type=click.Path(dir_okay=False, path_type=Path), help="The file to write; it ends in .gexf or .graphml."
)
@click.option(
    "--layer", default="words", metavar="NAME", help="words, minicolumns, episodes, names, records, streams or goals."
)
@store_option
@memory_option
def graph(file: Path, layer: str, store: str, memory: str) -> None:
    """Write a layer of a memory's graph as GEXF or GraphML, for Gephi and the like."""
    from ...graph import BadInputError, Layer, connect
    from ...graph.layers.export import WRITERS, to_xml
    from ...graph.validation import check_member
    from ..progress import consolidate_with_progress

    chosen, suffix = check_member("--layer", layer, Layer), file.suffix.lower()
    if suffix not in WRITERS:
        raise BadInputError(f"The file's name must end in {' or '.join(WRITERS)}.")
    with connect(store, create=False) as opened:
        (found,) = chosen_memories(opened, memory)
        consolidate_with_progress(found)
        whole = found.to_networkx(chosen)
    try:
        file.write_bytes(to_xml(whole, suffix))
    except OSError as error:
        raise BadInputError(f"Cannot write {file}: {error.strerror}.") from None
    print(f"Wrote {len(whole):,} nodes and {whole.number_of_edges():,} edges to {file}.")
