"""The `pulsemem keys` commands."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from ..options import store_option

if TYPE_CHECKING:
    from ...graph import Store

_name_argument = click.argument("name", help="What to call the key, such as the app or user that holds it.")
_GRANT = "A memory's name, or a prefix followed by *. Can be repeated."


@click.group()
def keys() -> None:
    """Make, list and revoke API keys. Running servers follow at once."""


@keys.command()
@_name_argument
@click.option("--read", multiple=True, metavar="MEMORY", help=f"May read it. {_GRANT}")
@click.option("--write", multiple=True, metavar="MEMORY", help=f"May read and write it. {_GRANT}")
@store_option
def create(name: str, read: Sequence[str], write: Sequence[str], store: str) -> None:
    """Make a key and print it, this once. From the first key on, every request needs one."""
    with _open(store, create=True) as opened:
        print(opened.keys.create(name, read, write))
    reach = "" if read or write else " Without --read or --write, it opens only /metrics."
    print(f"Keep it now: it is not stored. Send it as `Authorization: Bearer KEY`.{reach}", file=sys.stderr)


@keys.command("list")
@store_option
def list_keys(store: str) -> None:
    """List the keys and their grants."""
    with _open(store) as opened:
        listed = opened.keys.all()
    for key in listed:
        print(f"{key.name!r}: read {list(key.read)}, write {list(key.write)}, made {key.created_at:%Y-%m-%d %H:%M} UTC")
    if not listed:
        print("The store has no keys.")


@keys.command()
@_name_argument
@store_option
def revoke(name: str, store: str) -> None:
    """End a key. With the last one gone, servers refuse everyone."""
    with _open(store) as opened:
        opened.keys.revoke(name)


@keys.command()
@store_option
@click.option("--yes", is_flag=True, help="Do not ask first.")
def reset(store: str, yes: bool) -> None:
    """Revoke every key, and let servers on loopback answer without one again."""
    with _open(store) as opened:
        if yes or click.confirm("Revoke every key, and open the store to anyone on loopback?"):
            opened.keys.reset()


def _open(location: str, create: bool = False) -> "Store":
    from ...graph import connect

    return connect(location, create=create)
