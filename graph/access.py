"""The one place where API keys are enforced, for every interface.

A caller's memories run on a stand-in for the engine. Reading a head needs the read grant, anything asked of the
journal needs the write grant, and no other part is handed out before the key is confirmed. So an operation is
covered without knowing of keys.
"""

from collections.abc import Callable, Iterable
from typing import Any, cast

from .draft import Draft
from .engine import Engine
from .errors import ForbiddenError, UnauthenticatedError, UnavailableError
from .heads import Checked
from .journal import Journal, KeysChangedError, Result
from .keys import Key, Keys
from .ledger import NO_KEYRING, Head
from .listing import MemoryPage, list_memories
from .loading import Loader
from .memory import Memory

_Checks = dict[str, Checked | UnavailableError]


class Caller:
    """A store as one request may use it. It has nothing of `Store` but what is written here.

    The key is taken on trust from an earlier request, and confirmed by the query that reads a memory's head or by
    the commit of a write. A key's grants never change, so only whether it is still good is in question.
    """

    def __init__(self, engine: Engine, keys: Keys, secret: str | None, local: bool) -> None:
        if not secret and not local:
            raise UnauthenticatedError()
        self._engine, self._keys, self._secret = engine, keys, secret or None
        self._admitted = keys.recall(self._secret)
        self._confirmed = False
        self._shared: _Checks = {}
        self._checked: set[str] = set()

    @property
    def known(self) -> bool:
        """Whether the key was good when it was last used. This asks nothing of the store."""
        return self._admitted is not None

    def expects(self, name: str, writing: bool = False) -> bool:
        """Whether the key had this grant when it was last used. This asks nothing of the store either."""
        return self._admitted is not None and self._admitted[1].allows(name, writing)

    def memory(self, name: str = "default", writing: bool = False) -> Memory:
        """Return a handle on a memory. With `writing`, refuse now what the journal would refuse later."""
        memory = Memory(_GuardedEngine(self._engine, self), name)
        if not self.expects(name, writing):
            self.admit(name, writing)
        return memory

    def memories(self, first: int = 50, after: str | None = None) -> MemoryPage:
        """List by name the memories that the key may read."""
        _, key = self._check(NO_KEYRING.name)
        return list_memories(self._engine, key.read + key.write, first, after)

    def confirm(self) -> None:
        """Refuse a key that is not good, unless the store has vouched for it already."""
        if not self._confirmed:
            self._check(NO_KEYRING.name)

    def admit(self, name: str, writing: bool) -> Head | None:
        """Return a memory's head if the key, as it is in the store now, has the grant."""
        head, key = self._check(name)
        if not key.allows(name, writing):
            raise ForbiddenError(f"This API key may not {'write to' if writing else 'read'} the memory {name!r}.")
        return head

    def write(self, name: str, plan: Callable[[Draft], Result], share: float) -> Result:
        """Run a plan in a commit that takes place only if the key, as it is in the store then, has the grant."""
        while True:
            if not self.expects(name, writing=True):
                self.admit(name, writing=True)
            assert self._admitted is not None
            try:
                result = self._engine.journal.write(name, plan, share, keyring=self._admitted[0])
            except KeysChangedError:
                self._admitted, self._confirmed = None, False
            else:
                self._confirmed = True
                return result

    def _check(self, name: str) -> tuple[Head | None, Key]:
        head, keyring = self._read(name)
        if self._admitted is None or self._admitted[0] != keyring.revision:
            self._admitted, self._confirmed = None, False
            self._admitted = self._keys.look_up(self._secret)
        self._confirmed = True
        return head, self._admitted[1]

    def _read(self, name: str) -> Checked:
        """Only the first look at a memory may be one that another caller took."""
        if name in self._checked or name not in self._shared:
            try:
                self._shared[name] = self._engine.loader.check(name)
            except UnavailableError as error:
                self._shared[name] = error
        self._checked.add(name)
        if isinstance(outcome := self._shared[name], UnavailableError):
            raise outcome
        return outcome


def share_checks(callers: Iterable[Caller]) -> None:
    """Let callers that have all arrived, and that only read, one after another, check each memory once between them."""
    checks: _Checks = {}
    for caller in callers:
        caller._shared = checks


class _GuardedEngine(Engine):
    """A subclass, so that the engine's own methods use the guarded parts too."""

    def __init__(self, engine: Engine, caller: Caller) -> None:
        self._real, self._caller = engine, caller
        self.loader = _GuardedLoader(engine.loader, caller)
        self.journal = cast(Journal, _GuardedJournal(engine.journal, caller))

    def __getattr__(self, part: str) -> Any:
        self._caller.confirm()
        return getattr(self._real, part)


class _GuardedLoader(Loader):
    def __init__(self, loader: Loader, caller: Caller) -> None:
        self._real, self._caller = loader, caller

    def __getattr__(self, part: str) -> Any:
        self._caller.confirm()
        return getattr(self._real, part)

    def head(self, name: str) -> Head | None:
        return self._caller.admit(name, writing=False)

    def _read(self, *arguments: Any) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        """On the real loader, since work begins before the key is confirmed. It still gets the head from this one."""
        return self._real._read(*arguments)


class _GuardedJournal:
    """Every method of the journal takes a memory's name first."""

    def __init__(self, journal: Journal, caller: Caller) -> None:
        self._real, self._caller = journal, caller

    def write(self, name: str, plan: Callable[[Draft], Result], share: float = 0) -> Result:
        return self._caller.write(name, plan, share)

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def guarded(name: str, *arguments: Any, **options: Any) -> Any:
            self._caller.admit(name, writing=True)
            return getattr(self._real, method)(name, *arguments, **options)

        return guarded
