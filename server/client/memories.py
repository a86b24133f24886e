"""A memory on a server. Each operation is named once, and takes its signature from the embedded API."""

from collections.abc import Callable, Coroutine
from functools import update_wrapper
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

from ...graph import Memory
from ...graph.validation import check_name
from ..json_values import camel_case
from .operations import Operation

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

Call = Callable[[Operation, str, tuple[Any, ...], dict[str, Any]], Any]
"""Runs an operation on a named memory with a method's arguments. An async client's returns an awaitable."""


class Remote(Generic[Parameters, Result]):
    """A method that runs on the server. `path` names its GraphQL field, where that is not the method's own name."""

    def __init__(self, method: Callable[Concatenate[Any, Parameters], Result], path: str = "", **renamed: str) -> None:
        self.operation = Operation(method, tuple((path or camel_case(method.__name__)).split(".")), renamed)

    @overload
    def __get__(
        self, memory: "AsyncRemoteMemory", owner: type
    ) -> Callable[Parameters, Coroutine[Any, Any, Result]]: ...

    @overload
    def __get__(self, memory: "RemoteMemory", owner: type) -> Callable[Parameters, Result]: ...

    def __get__(self, memory: Any, owner: type) -> Any:
        if memory is None:
            return self

        def call(*arguments: Any, **options: Any) -> Any:
            return memory._call(self.operation, memory.name, arguments, options)

        return update_wrapper(call, self.operation.method, ("__name__", "__doc__"))


class _Operations:
    def __init__(self, call: Call, name: str) -> None:
        self._call = call
        self.name = check_name("The memory's name", name)

    info = Remote(Memory.info, "memory")
    configure = Remote(Memory.configure, "configureMemory")
    consolidate = Remote(Memory.consolidate)
    delete = Remote(Memory.delete, "deleteMemory")

    store_sentence = Remote(Memory.store_sentence)
    store_sentences = Remote(Memory.store_sentences)
    store_text = Remote(Memory.store_text)
    update_sentence = Remote(Memory.update_sentence)
    forget_sentences = Remote(Memory.forget_sentences)
    sentence = Remote(Memory.sentence)
    sentences = Remote(Memory.sentences)
    sources = Remote(Memory.sources)
    ask = Remote(Memory.ask, "askQuestion")
    ask_questions = Remote(Memory.ask_questions)
    recall = Remote(Memory.recall)
    novelty = Remote(Memory.novelty)
    predict_next = Remote(Memory.predict_next)
    associations = Remote(Memory.associations)

    names = Remote(Memory.names)
    name_info = Remote(Memory.name_info, "name")
    connection = Remote(Memory.connection, start="from", end="to")

    store_records = Remote(Memory.store_records)
    update_record = Remote(Memory.update_record)
    forget_records = Remote(Memory.forget_records)
    records = Remote(Memory.records)
    attributes = Remote(Memory.attributes, "memory.attributes")
    similar_records = Remote(Memory.similar_records)
    attribute_values = Remote(Memory.attribute_values)
    classify = Remote(Memory.classify)
    evaluate = Remote(Memory.evaluate)

    observe = Remote(Memory.observe)
    configure_stream = Remote(Memory.configure_stream)
    sleep_stream = Remote(Memory.sleep_stream)
    delete_stream = Remote(Memory.delete_stream)
    stream = Remote(Memory.stream)
    streams = Remote(Memory.streams)
    history = Remote(Memory.history, "stream.history")
    count_history = Remote(Memory.count_history, "stream.history.total")
    convergence = Remote(Memory.convergence, "stream")
    forecast = Remote(Memory.forecast, "stream.forecast")
    mark_steps = Remote(Memory.mark_steps)
    alarms = Remote(Memory.alarms)
    name_cells = Remote(Memory.name_cells, "stream.nameCells")
    playback = Remote(Memory.playback, "stream.playback")


class RemoteMemory(_Operations):
    """A memory whose methods wait for the server."""


class AsyncRemoteMemory(_Operations):
    """A memory whose methods are awaited."""

    def __init__(self, call: Call, blocking: RemoteMemory) -> None:
        super().__init__(call, blocking.name)
        self.blocking = blocking
        """The same memory with methods that wait, for code that runs on a thread."""
