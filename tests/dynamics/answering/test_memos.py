"""What is read in a sentence is kept no longer than the index that holds it."""

import gc

from pulsemem.dynamics.answering import Episode, EpisodeIndex, Memo, Memos, Part
from pulsemem.dynamics.answering.names import Name
from pulsemem.dynamics.answering.shapes import Word

from .single_question import answer


def index_of(*texts):
    index = EpisodeIndex()
    index.add([Episode(text, place) for place, text in enumerate(texts)])
    return index


def is_remembered(key):
    gc.collect()
    return any(type(each) in (Word, Name) and each.key == key for each in gc.get_objects())


def test_a_result_is_kept_only_by_the_memos_in_use():
    read = Memo(list, entries=2, entry_bytes=1)
    with (outer := Memos()):
        first = read.function()("ab")
        with Memos():
            assert read.function()("ab") is not first
        assert read.function()("ab") is first
    assert read.function()("ab") is not first
    assert outer.nbytes == 1


def test_the_words_of_a_forgotten_sentence_leave_every_cache():
    ours, theirs = index_of("My boss is Tom."), index_of("Tom lives in Quoxbury.", "Tom lives in York.")
    assert answer([Part(ours), Part(theirs)], "Where does my boss live?", 5).slots
    assert answer([Part(theirs)], "Where does Tom live?", 5).slots == [1, 0]
    assert is_remembered("quoxbury")
    theirs.remove([0])
    assert not is_remembered("quoxbury")
