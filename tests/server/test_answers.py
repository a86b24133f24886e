"""Documents, facts and shared memories through GraphQL."""

PUBLISH = """mutation($m: String!, $text: String!) {
  storeText(memory: $m, text: $text, format: MARKDOWN, replace: true, source: "faq") { text heading } }"""
FACT = """mutation($m: String!, $text: String!) { storeSentence(memory: $m, text: $text, key: "home") { key } }"""


def test_an_article_is_replaced_listed_and_quoted(api):
    api(PUBLISH, text="# Refunds\n\nThere are none.")
    stored = api(PUBLISH, text="# Refunds\n\nAsk *us*. It takes a week.")
    assert stored == [{"text": text, "heading": "Refunds"} for text in ("Ask us.", "It takes a week.")]
    listed = api("query($m: String!) { sources(memory: $m) { items { name sentenceCount } next } }")
    assert listed == {"items": [{"name": "faq", "sentenceCount": 2}], "next": None}
    answer = api('query($m: String!) { askQuestion(memory: $m, question: "week") { best { passage } } }')
    assert answer["best"]["passage"] == "# Refunds\n\nAsk *us*. It takes a week."


def test_a_superseded_fact_answers_only_when_asked_for(api):
    assert [api(FACT, text=f"I live in {town}") for town in ("Leeds", "York")] == [{"key": "home"}] * 2
    ask = """query($m: String!, $where: SentenceFilter) {
      askQuestion(memory: $m, question: "Where do I live?", where: $where) { matches { sentence { superseded } } } }"""
    for where, expected in ((None, [False]), ({"key": "home", "includeSuperseded": True}, [False, True])):
        assert [match["sentence"]["superseded"] for match in api(ask, where=where)["matches"]] == expected


def test_a_server_finds_rewordings_in_shared_memories_across_a_restart(serve, encoder_folder):
    api = serve("--meaning", "--encoder", str(encoder_folder))
    store = "mutation($m: String!, $text: String!) { storeText(memory: $m, text: $text, source: $m) { id } }"
    api(store, text="I own a Toyota Corolla.")
    api(store, m=f"{api.memory}-company", text="The canteen is shut. " * 40 + "Company cars are hybrids.")
    consolidate = "mutation($m: String!) { consolidate(memory: $m) { pending settings { meaning } } }"
    assert api(consolidate, m=f"{api.memory}-company") == {"pending": 0, "settings": {"meaning": True}}
    ask = """query($m: String!, $also: [String!]) { askQuestion(memory: $m, also: $also, perSource: 1,
      question: "What car do I drive?") { matches { score sentence { text } } } }"""
    answer = api(ask, also=[f"{api.memory}-company"])
    texts = [match["sentence"]["text"] for match in answer["matches"]]
    assert sorted(texts) == ["Company cars are hybrids.", "I own a Toyota Corolla."]
    api.process.terminate()
    assert serve()(ask, also=[f"{api.memory}-company"]) == answer


def test_an_answer_has_its_chain_what_replaced_a_match_and_a_context(api):
    store = "mutation($m: String!, $s: [SentenceInput!]!) { storeSentences(memory: $m, sentences: $s) { id } }"
    facts = {"My doctor is Dr Lee.": 2024, "My doctor is now Dr Novak.": 2026, "Dr Novak works in Moseley.": 2026}
    api(store, s=[{"text": text, "time": f"{year}-01-01T09:00:00Z"} for text, year in facts.items()])
    ask = """query($m: String!, $q: String!, $hops: Int! = 4) {
      askQuestion(memory: $m, question: $q, hops: $hops, now: "2025-06-01T00:00:00Z") { context(maxCharacters: 70)
        best { sentence { text } chain { name sentence { text } } replacedBy { text } } } }"""
    chained = api(ask, q="Where does my doctor work?")
    assert chained["best"]["chain"] == [{"name": "Dr Novak", "sentence": {"text": "My doctor is now Dr Novak."}}]
    assert chained["context"] == "[2026-01-01]\nMy doctor is now Dr Novak.\nDr Novak works in Moseley."
    assert not (api(ask, q="Where does my doctor work?", hops=1)["best"] or {}).get("chain")
    assert api(ask, q="Who was my doctor last year?")["best"]["replacedBy"] == {"text": "My doctor is now Dr Novak."}
    assert api(ask, q="Who is Anna's doctor?")["best"] is None
