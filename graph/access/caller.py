"""Where API keys are enforced, for every interface. Operations ask for each grant through their `Gateway`."""

from collections.abc import Callable, Iterable

from ..engine.engine import Engine
from ..engine.gateway import Gateway
from ..engine.heads import Checked
from ..engine.journal import KeysChangedError, Result
from ..engine.pending_commit import PendingCommit
from ..engine.system_tables import NO_KEYRING, Head
from ..errors import ForbiddenError, UnauthenticatedError, UnavailableError
from ..listing import MemoryPage, list_memories
from ..memory import Memory
from .keys import Key, Keys

_Checks = dict[str, Checked | UnavailableError]


class Caller:
    """A store as one request may use it. It offers only the methods below, and none of `Store`'s others.

    The key's grants are cached from an earlier request. The query that reads a memory's head, or the commit of a
    write, then confirms that the key has not been revoked. A key's grants never change.
    """

    def __init__(self, engine: Engine, keys: Keys, secret: str | None, local: bool) -> None:
        if not secret and not local:
            raise UnauthenticatedError()
        self._engine, self._keys, self._secret = engine, keys, secret or None
        self._admitted = keys.cached(self._secret)
        self._confirmed = False
        self._shared: _Checks | None = None

    @property
    def known(self) -> bool:
        """Whether the key was valid when it was last used. This asks nothing of the store."""
        return self._admitted is not None

    def expects(self, name: str, writing: bool = False) -> bool:
        """Whether the key had this grant when it was last used. This asks nothing of the store either."""
        return self._admitted is not None and self._admitted[1].allows(name, writing)

    def memory(self, name: str = "default", writing: bool = False) -> Memory:
        """Return a handle on a memory. With `writing`, refuse now what the journal would refuse later."""
        memory = Memory(Gateway(self._engine, self, name))
        if not self.expects(name, writing):
            self.admit(name, writing)
        return memory

    def memories(self, first: int = 50, after: str | None = None) -> MemoryPage:
        """List by name the memories that the key may read."""
        _, key = self._check(NO_KEYRING.name)
        return list_memories(self._engine, key.read + key.write, first, after)

    def confirm(self) -> None:
        """Refuse an invalid key. This asks the store only if it has not confirmed the key yet."""
        if not self._confirmed:
            self._check(NO_KEYRING.name)

    def admit(self, name: str, writing: bool) -> Head | None:
        """Return a memory's head if the key, as it is in the store now, has the grant."""
        head, key = self._check(name)
        if not key.allows(name, writing):
            raise ForbiddenError(f"This API key may not {'write to' if writing else 'read'} the memory {name!r}.")
        return head

    def require_read(self, name: str) -> None:
        """Refuse a key that may not read a memory. This asks the store only if it has not confirmed the key yet."""
        if not (self._confirmed and self.expects(name)):
            self.admit(name, writing=False)

    def write(self, name: str, plan: Callable[[PendingCommit], Result], share: float) -> Result:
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
        if self._shared is None:
            return self._engine.loader.check(name)
        if name not in self._shared:
            try:
                self._shared[name] = self._engine.loader.check(name)
            except UnavailableError as error:
                self._shared[name] = error
        if isinstance(outcome := self._shared[name], UnavailableError):
            raise outcome
        return outcome


def share_checks(callers: Iterable[Caller]) -> None:
    """Let callers check each memory only once, for all. They must all have arrived, only ask, and run one at a time."""
    checks: _Checks = {}
    for caller in callers:
        caller._shared = checks
