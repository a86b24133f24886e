"""Streams through GraphQL."""

SEEN = "step time values anomaly alarm label confidence expected causes(limit: 1) { channel anomaly }"
OBSERVE = (
    "mutation($m: String!, $steps: [StepInput!]!, $id: ID) {"
    f'observe(memory: $m, stream: "plant", steps: $steps, id: $id) {{ {SEEN} }} }}'
)
STREAM = f"""query($m: String!) {{ stream(memory: $m, name: "plant") {{
    name steps channels labels burstRate burstRates converged settings {{ layers permanence classifier }}
    history(alarmsOnly: true, since: "2026-03-01T00:00:00Z") {{ items {{ {SEEN} }} next }}
    nameCells(limit: 1) {{ id layer sourceChannel source channel value strength label }}
    playback(channel: "door", cue: ["X"], limit: 3)
}} }}"""
STEPS = [{"values": {"door": key, "heat": 20 + step % 4}, "label": "calm"} for step, key in enumerate("ABCDXBCY" * 20)]


def test_a_stream_is_fed_and_read_across_a_restart(serve):
    server = serve()
    server('mutation($m: String!) { configureStream(memory: $m, name: "plant", settings: {layers: 2}) { name } }')
    server(OBSERVE, steps=STEPS)
    assert server("mutation($m: String!) { consolidate(memory: $m) { pending } }") == {"pending": 0}
    spike = [{"values": {"door": "A", "heat": 90}, "time": "2026-03-01T09:30:00+01:00"}]
    [seen] = server(OBSERVE, steps=spike, id="spike")
    assert (seen["step"], seen["alarm"], seen["causes"][0]["channel"]) == (160, True, "heat")
    assert (seen["time"], seen["label"], seen["expected"]["door"]) == (spike[0]["time"], None, "B")
    stream = server(STREAM)
    assert (stream["history"]["items"], stream["playback"], len(stream["burstRates"])) == ([seen], list("BCY"), 2)
    server.process.kill()
    server = serve()
    assert (server(OBSERVE, steps=spike, id="spike"), server(STREAM)) == ([seen], stream)


def test_streams_are_listed_put_to_sleep_and_deleted(api):
    sleep = 'mutation($m: String!) { sleepStream(memory: $m, name: "plant") { steps } }'
    assert (api(STREAM), api.error(sleep)[0]) == (None, "NOT_FOUND")
    api(OBSERVE, steps=STEPS[:3])
    assert api.error(OBSERVE, steps=[{"values": {"heat": "hot"}}])[0] == "BAD_INPUT"
    assert api(sleep) == {"steps": 3}
    assert api("query($m: String!) { streams(memory: $m) { items { name } } }") == {"items": [{"name": "plant"}]}
    assert api('mutation($m: String!) { deleteStream(memory: $m, name: "plant") }') is True
    assert api(STREAM) is None


def test_alarms_are_paged_marked_and_forecast(api):
    api(OBSERVE, steps=[{"values": {"heat": 90 if step in (150, 300) else step % 4}} for step in range(400)])
    alarms = api(
        "query($m: String!) { alarms(memory: $m, first: 1) { items { stream reason observation { step } } more } }"
    )
    assert alarms == {"items": [{"stream": "plant", "reason": "ANOMALY", "observation": {"step": 150}}], "more": True}
    mark = 'markSteps(memory: $m, stream: "plant", label: "flash", firstStep: 300, lastStep: 301) { lastStep normal }'
    assert api(f"mutation($m: String!) {{ {mark} }}") == {"lastStep": 301, "normal": False}
    stream = api(
        """query($m: String!) { stream(memory: $m, name: "plant") { silent marks { label }
        history(newestFirst: true, first: 1) { total items { skipped intervals } }
        forecast(horizon: 3) { values } } }"""
    )
    assert stream == {
        "silent": False,
        "marks": [{"label": "flash"}],
        "history": {"total": 400, "items": [{"skipped": None, "intervals": {"heat": [0, 0]}}]},
        "forecast": [{"values": [0, 1, 2]}],
    }
