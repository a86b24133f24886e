"""What differs stays different, and what is the same in another spelling is found, with the exact form first."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulsemem.dynamics.answering import Episode, EpisodeIndex
from pulsemem.dynamics.answering.terms import Analyser, bare_chunk

OTHERS = ["The garden is green.", "Rain fell all night.", "A bus stops here."]


def ask(texts, question):
    index = EpisodeIndex()
    index.add([Episode(text, place) for place, text in enumerate([*texts, *OTHERS])])
    return index.ask(question, 10)


@pytest.mark.parametrize(
    "forms",
    [
        ("C", "C++", "C#"),
        ("5", "-5", ".5"),
        ("net", ".NET"),
        ("A+", "A-", "B+"),
        ("4.7.2", "v5.7.2", "4.7.20", "7.2"),
        ("1.1", "1.10"),
        ("$40", "€40", "40%"),
        ("3/4", "34"),
        ("ERR_HTTP_HEADERS_SENT", "ERR_HTTP2_HEADERS_SENT", "ERR_HTTP_SOCKET_SENT"),
        ("getUserById", "getUserByName"),
        ("Wi-Fi", "wifi"),
        ("Müller", "Mueller"),
        ("כלב", "הכלב"),
        ("👍", "👎"),
    ],
)
def test_the_exact_form_comes_first(forms):
    for ordered in (forms, forms[::-1]):
        for slot, form in enumerate(ordered):
            ranking = ask([f"We noted {each} there." for each in ordered], form)
            assert ranking.slots[0] == slot, form
            assert ranking.scores[0] > max(ranking.scores[1:], default=0), form


@pytest.mark.parametrize(
    "forms",
    [
        ("getUserById", "get user by id", "get_user_by_id"),
        ("Wi-Fi", "wifi", "wi fi", "WiFi"),
        ("SW1A 1AA", "SW1A1AA"),
        ("AB-1234-X", "AB1234X"),
        ("AB-1234", "AB1234", "AB 1234"),
        ("international", "inter-\nnational"),
        ("5kg", "5 kg"),
        ("$1,250", "1250", "1,250.00", "1.250", "1 250", "1'250"),
        (".5", "0.5"),
        ("$12.50", "12.5"),
        ("1,200ft", "1200 ft"),
        ("09", "9"),
        ("Acme™", "Acme"),
        ("iPhone을", "iPhone"),
        ("C#을", "C#"),
        ("3시에", "3시"),
        ("HELPDESK", "help desk"),
        ("3.5", "3,5"),
        ("202-555-0143", "2025550143", "202 555 0143", "202.555.0143", "(202) 555-0143"),
        ("٤٢٧", "427", "४२७"),
        ("2031-03-15", "15 March 2031", "15/03/2031", "March 15th, 2031", "2031-03-15T09:30:00Z"),
        ("v5.7.2", "5.7.2"),
        ("Müller", "Mueller", "Mu\u0308ller"),
        ("Søren", "Soeren"),
        ("הכלב", "כלב", "ולכלב"),
        ("الكتاب", "كتاب", "بالكتاب", "\u06a9تاب"),
        ("고양이는", "고양이", "고양이가"),
        ("집에서", "집"),
        ("Ștefan", "Ştefan"),
        ("コーヒーメーカー", "コーヒー メーカー"),
        ("👍🏽", "👍"),
    ],
)
def test_each_spelling_finds_the_others(forms):
    for stored in forms:
        for asked in forms:
            assert ask([f"We noted {stored} there."], asked).slots[:1] == [0], (stored, asked)


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("Call fs.promises.readFile now.", "readFile"),
        ("Call getUserById now.", "user by id"),
        ("Call child_process.exec now.", "child_process"),
        ("Open report.pdf now.", ".pdf"),
        ("The passport is here.", "WHERE IS THE PASPORT"),
        ("It needs Python 3.11.4.", "3.11"),
        ("ガスコンロを買った。", "コンロ"),
        ("The scores were 17,42,9.", "42"),
    ],
)
def test_a_part_finds_the_whole(stored, asked):
    assert ask([stored], asked).slots == [0]


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        (["It throws ERR_HTTP_HEADERS_SENT.", "The key was lost."], "ERR_HTTP_HEADERS_LOST"),
        (["Call getUserById.", "A name is given."], "getUserByName"),
        (["It throws ECONNREFUSED."], "ECONNRESET"),
        (["It is 1½ miles."], "11"),
        (["It is 10² wide."], "102"),
        (["Take .5 of it."], "5"),
        (["It is 3.5 miles."], "3"),
        (["We ship v5.7.2."], "4.7.2"),
        (["It is written in C."], "C++"),
        (["It is 5 degrees."], "-5"),
        (["Order AB-1234 today."], "AB-1235"),
        (["Ring 202-555-0143."], "202-555-0199"),
        (["The pet sat in the car."], "carpet"),
    ],
)
def test_what_was_never_stored_is_unknown_and_not_its_nearest_neighbour(stored, asked):
    ranking = ask(stored, asked)
    assert (ranking.slots, ranking.unknown_words) == ([], [asked.lower()])


@given(st.text("aB1 .,-_/:$+#%'ü猫カ👍ה고\x01", max_size=14) | st.text(max_size=8))
def test_a_text_has_the_terms_of_its_bare_chunks_and_finds_itself(text):
    analyser = Analyser()
    terms = analyser.terms(text)
    assert terms == [term for chunk in text.split() for term in analyser.terms(bare_chunk(chunk))]
    assert all(key for key, _, _ in terms)
    assert not terms or 0 in ask([text], text).slots
