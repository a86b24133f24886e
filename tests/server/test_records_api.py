"""Records through a real server."""

STORE = """mutation($m: String!, $r: [RecordInput!]!) {
  storeRecords(memory: $m, records: $r, source: "scans", replace: true) { id values source } }"""
CLASSIFY = """query($m: String!, $r: [JSON!]!) { classify(memory: $m, records: $r, attributes: ["stroke"]) {
  predictions { value confidence alternatives { value score } } evidence { similarity record { id } } } }"""
UPDATE = (
    "mutation($m: String!, $id: ID!, $v: JSON!) { updateRecord(memory: $m, id: $id, values: $v) { id values source } }"
)
LIST = """query($m: String!, $w: JSON) {
  records(memory: $m, where: $w, first: 1) { total next items { id values source } } }"""
CONFIGURE = """mutation($m: String!, $s: MemorySettings!) {
  configureMemory(name: $m, settings: $s) { attributes { name kind } settings { attributes { name kind } } } }"""
EVALUATE = """query($m: String!) { evaluate(memory: $m, attribute: "size", without: ["note"]) {
  tested accuracy error baseline classes { value count recall precision } calibration { confidence right count }
  calibrationError importance { attribute loss } } }"""
STRANGE = """query($m: String!) {
  classify(memory: $m, records: [{grams: 90000, note: "new"}], attributes: ["size"]) {
    unfamiliar familiarity unseen { attribute value } } }"""
VALUES = 'query($m: String!) { attributeValues(memory: $m, attribute: "size", limit: 1) { value count } }'


def test_an_attribute_is_evaluated_and_listed_and_a_strange_record_is_named(serve):
    api, weights = serve(), [*range(10, 22), *range(100, 108)]
    api(STORE, r=[{"values": {"grams": n, "size": "small" if n < 50 else "large", "note": "x"}} for n in weights])
    result = api(EVALUATE)
    assert (result["tested"], result["accuracy"], result["baseline"], result["error"]) == (20, 1, 0.6, None)
    assert result["classes"][1] == {"value": "large", "count": 8, "recall": 1, "precision": 1}
    assert [each["attribute"] for each in result["importance"]] == ["grams"]
    assert api(VALUES) == [{"value": "small", "count": 12}]
    (strange,) = api(STRANGE)
    assert strange["unseen"] == [{"attribute": "grams", "value": 90000}, {"attribute": "note", "value": "new"}]
    assert (strange["unfamiliar"], strange["familiarity"] < 0.01) == (True, True)


def scan(stroke, at):
    return [[255 * ((row if stroke == "flat" else column) == at) for column in range(8)] for row in range(8)]


def test_images_are_stored_corrected_and_classified_alike_after_a_restart(serve):
    api = serve()
    records = [
        {"values": {"scan": scan(stroke, at), "stroke": stroke, "page": at}}
        for stroke in ("flat", "upright")
        for at in (2, 3, 5)
    ]
    stored = api(STORE, r=records)
    assert [{"values": each["values"]} for each in stored] == records
    assert api(STORE, r=records) == stored
    corrected = api(UPDATE, id=stored[0]["id"], v={"page": 9})
    assert api(LIST, w={"page": 9}) == {"total": 1, "next": None, "items": [corrected]}
    declared = [{"name": "page", "kind": "IGNORED"}]
    memory = api(CONFIGURE, s={"attributes": declared})
    assert memory["settings"]["attributes"] == memory["attributes"][:1] == declared
    assert api.error(UPDATE, id=stored[0]["id"], v={"scan": [[1]]})[0] == "BAD_INPUT"
    assert api.error(CLASSIFY, r=[{"skan": 1}])[1].endswith("'skan'.")
    asked = [{"scan": scan("upright", 4)}]
    answer = api(CLASSIFY, r=asked)
    assert answer[0]["predictions"][0]["value"] == "upright"
    api.process.terminate()
    api.process.wait()
    assert serve()(CLASSIFY, r=asked) == answer
