"""Goals through GraphQL."""


def test_a_shortage_of_what_relieves_a_pain_becomes_a_pain(api):
    eat = 'memory: $m, pain: "hunger", action: "eat", concept: "food"'
    goal = api(f'mutation($m: String!) {{ recordOutcome({eat}, relief: 1, id: "meal") {{ weight }} }}')
    assert api(f"query($m: String!) {{ goal({eat}) {{ weight }} }}") == goal
    api('mutation($m: String!) { reportPains(memory: $m, pains: [{pain: "hunger", level: 0.2}]) { name } }')
    felt = "{ name level resource serves { action } }"
    empty = '[{concept: "food", amount: 0, desired: 5}]'
    pains = api(f"mutation($m: String!) {{ reportResources(memory: $m, resources: {empty}) {felt} }}")
    assert pains == [
        {"name": "low food", "level": 0.9, "resource": "food", "serves": {"action": "eat"}},
        {"name": "hunger", "level": 0.2, "resource": None, "serves": None},
    ]
    assert api(f"query($m: String!) {{ pains(memory: $m) {felt} }}") == pains
    suggest = 'query($m: String!) { suggestGoals(memory: $m, pain: "hunger", available: ["pear"]) { action concept } }'
    assert api(suggest) == [{"action": "eat", "concept": "pear"}]
    walk = api('query($m: String!) { saccades(memory: $m, concept: "food", limit: 1) { kind name origin } }')
    assert walk == [{"kind": "ACTION", "name": "eat", "origin": "food"}]
