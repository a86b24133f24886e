"""The `pulsemem keys` commands."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from ..options import DEFAULT_STORE, StoreOption

if TYPE_CHECKING:
    from ...graph import Store

app = typer.Typer(help="Make, list and revoke API keys. Running servers follow at once.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="What to call the key, such as the app or user that holds it.")]
_GRANT = "A memory's name, or a prefix followed by *. Can be repeated."


@app.command()
def create(
    name: Name,
    read: Annotated[list[str] | None, typer.Option(metavar="MEMORY", help=f"May read it. {_GRANT}")] = None,
    write: Annotated[list[str] | None, typer.Option(metavar="MEMORY", help=f"May read and write it. {_GRANT}")] = None,
    store: StoreOption = DEFAULT_STORE,
) -> None:
    """Make a key and print it, this once. From the first key on, every request needs one."""
    with _open(store, create=True) as opened:
        print(opened.keys.create(name, read or (), write or ()))
    reach = "" if read or write else " Without --read or --write, it opens only /metrics."
    print(f"Keep it now: it is not stored. Send it as `Authorization: Bearer KEY`.{reach}", file=sys.stderr)


@app.command("list")
def list_keys(store: StoreOption = DEFAULT_STORE) -> None:
    """List the keys and their grants."""
    with _open(store) as opened:
        keys = opened.keys.all()
    for key in keys:
        print(f"{key.name!r}: read {list(key.read)}, write {list(key.write)}, made {key.created_at:%Y-%m-%d %H:%M} UTC")
    if not keys:
        print("The store has no keys.")


@app.command()
def revoke(name: Name, store: StoreOption = DEFAULT_STORE) -> None:
    """End a key. With the last one gone, servers refuse everyone."""
    with _open(store) as opened:
        opened.keys.revoke(name)


@app.command()
def reset(
    store: StoreOption = DEFAULT_STORE, yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False
) -> None:
    """Revoke every key, and let servers on loopback answer without one again."""
    with _open(store) as opened:
        if yes or typer.confirm("Revoke every key, and open the store to anyone on loopback?"):
            opened.keys.reset()


def _open(location: str, create: bool = False) -> "Store":
    from ...graph import connect

    return connect(location, create=create)
