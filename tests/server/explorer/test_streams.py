"""The Streams view."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from pulsemem.graph import StepInput

START = datetime(2026, 3, 1, tzinfo=UTC)
FAULTS = range(100, 1300, 100)


def step(number):
    """A steady door, which now and then is in a state that it has never been in."""
    return StepInput(
        {"door": f"fault {number}" if number in FAULTS else "shut"}, time=START + timedelta(minutes=number)
    )


def test_a_memory_without_streams_says_so_until_one_is_fed_and_then_follows_it(explorer, page, memory):
    memory.store_sentence("Bees hum.")
    explorer.open("streams")
    expect(page.locator("#streams")).to_have_text(
        "This memory has no streams. Feed one with pulsemem watch, or with observe."
    )
    for reading, total in ((1.5, 1), (134567.78, 2)):
        memory.observe("meter", [{"euros": reading}])
        explorer.poll()
        expect(page.locator("#stream")).to_contain_text(f"of {total} · 0 alarms in all")
        expect(page.locator("figcaption").first).to_have_text(f"euros {reading} · anomaly 0.00")


@pytest.mark.slow
def test_all_alarms_are_paged_and_each_can_be_gone_back_to_and_marked(explorer, page, memory):
    memory.configure_stream("door", silence=0)
    alarms = [each.step for each in memory.observe("door", map(step, range(2000))) if each.alarm]
    assert (len(alarms) > 10, alarms[0], alarms[-1] < 1400) == (True, 100, True)
    explorer.open("streams")
    expect(page.locator("#stream")).to_contain_text(f"Steps 1,400 to 1,999 of 2,000 · {len(alarms)} alarms in all")
    expect(page.locator(".overview .alarm")).to_have_count(len(alarms))
    expect(page.locator("#alarms .pager")).to_contain_text(f"1–10 of {len(alarms)}")
    explorer.press("Next")
    expect(page.locator("#alarms tbody tr")).to_have_count(len(alarms) - 10)
    expect(page.locator("#alarms tbody tr").last).to_contain_text("door fault 100")
    explorer.press("1 Mar 2026, 01:40")
    expect(page.locator(".readout")).to_contain_text(["fault 100 · anomaly", "1 Mar 2026, 01:40, step 100"])
    expect(page.locator(".series").last).to_contain_text("1 Mar 2026, 00:00")

    tick = page.locator(".overview .alarm").first.bounding_box()
    page.mouse.click(tick["x"], tick["y"] + 5)
    expect(page.locator(".readout").last).to_contain_text(f"step {alarms[-1]:,}")
    chart = page.locator(".series").first
    chart.drag_to(chart, source_position={"x": 700, "y": 40}, target_position={"x": 660, "y": 40})
    first, last = (int(explorer.field(label).input_value()) for label in ("First step", "Last step"))
    assert alarms[-1] - 450 < first < last < alarms[-1]
    explorer.field("Label").fill("jam")
    explorer.press("Mark as incident")
    expect(page.locator(".mark text")).to_have_text("jam")
    explorer.field("First step").fill("195")
    explorer.field("Last step").fill("205")
    explorer.press("Mark as normal")
    expect(page.locator("#stream")).to_contain_text("Marked steps 195 to 205 as normal.")
    marks = [(mark.first_step, mark.last_step, mark.label) for mark in memory.stream("door").marks]
    assert marks == [(first, last, "jam"), (195, 205, None)]
    explorer.press("Back to live")
    expect(page.locator("#stream")).to_contain_text("Steps 1,400 to 1,999")
