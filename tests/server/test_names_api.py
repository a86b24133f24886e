"""Names through GraphQL."""

FACTS = ["Anna lives in Leeds.", "Anna lives in Glasgow.", "Tom married Anna."]


def test_names_answer_straight_after_a_write(api, memory):
    memory.store_sentences(FACTS)
    names = 'query ($m: String!) { names(memory: $m, prefix: "a") { name sentenceCount } }'
    assert api(names) == [{"name": "Anna", "sentenceCount": 3}]
    name = "query ($m: String!, $n: String!) { name(memory: $m, name: $n) { facts { current replacedBy { text } } } }"
    assert api(name, n="leeds") == {"facts": [{"current": False, "replacedBy": {"text": FACTS[1]}}]}
    assert api(name, n="Nobody") is None
    chain = 'query ($m: String!) { connection(memory: $m, from: "Tom", to: "Glasgow") { names sentences { text } } }'
    assert api(chain) == [{"names": ["Tom", "Anna", "Glasgow"], "sentences": [{"text": FACTS[2]}, {"text": FACTS[1]}]}]
