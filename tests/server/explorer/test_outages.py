"""The page while the server is down, slow or loses a reply, and the Back button."""

from playwright.sync_api import expect

from .driving import texts


def test_a_memory_picked_while_the_server_is_down_is_the_one_written_to(explorer, page, server, store, memory, name):
    memory.store_sentence("Bees hum.")
    (picked := store.memory(f"{name}-picked")).store_sentence("Owls hoot.")
    explorer.open()
    expect(page.locator("#memory option", has_text=name)).to_have_count(2)
    explorer.field("Text to store").fill("Cats purr.")
    server.stop()
    explorer.field("Memory").select_option(picked.name)
    expect(page.locator("#trouble")).to_contain_text("cannot be reached")
    server.start()
    explorer.poll()
    expect(page.locator(".error:visible")).to_have_count(0)
    expect(page.locator(".column text")).to_have_text(["owls", "hoot"])
    explorer.press("Store")
    expect(page.locator("#store")).to_contain_text("Stored 1 sentence.")
    assert (texts(memory), texts(picked)) == (["Bees hum."], ["Owls hoot.", "Cats purr."])


def test_a_view_that_failed_while_the_server_was_down_recovers(explorer, page, server, memory):
    memory.store_sentence("Bees hum.")
    explorer.open()
    expect(page.locator(".column")).to_have_count(2)
    server.stop()
    explorer.submit("Question", "Do bees hum?")
    expect(page.locator("#ask [role=alert]")).to_contain_text("cannot be reached")
    server.start()
    page.clock.fast_forward(3_000)
    expect(page.locator(".best .text")).to_have_text("Bees hum.")


def test_back_and_forward_keep_the_page_with_its_address(explorer, page, store, memory, name):
    memory.store_sentence("Bees hum.")
    store.memory(f"{name}-picked").store_sentence("Owls hoot.")
    explorer.open()
    explorer.show("Sentences")
    explorer.field("Memory").select_option(f"{name}-picked")
    explorer.show("Names")
    for move, opened, text in ((page.go_back, f"{name}-picked", "Owls hoot."), (page.go_back, name, "Bees hum.")):
        move()
        expect(page.locator(".list .text")).to_have_text(text)
        expect(page.locator("#memory")).to_have_value(opened)
        assert page.url.endswith(f"?memory={opened}#sentences")
    page.go_forward()
    expect(page.locator(".list .text")).to_have_text("Owls hoot.")


def test_storing_again_after_a_lost_reply_stores_once(explorer, page, memory):
    explorer.open()
    for text, added, stored in (("Bees hum.", "", "1 sentence"), ("Owls hoot.", " Cats purr.", "2 sentences")):
        held = explorer.hold("storeText")
        explorer.submit("Text to store", text)
        explorer.route_in(held).fetch()
        held[0].abort()
        expect(page.locator("#store [role=alert]")).to_contain_text("Press Store again")
        explorer.submit("Text to store", text + added)
        expect(page.locator("#store")).to_contain_text(f"Stored {stored}.")
    explorer.submit("Text to store", "Bees hum.")
    expect(page.locator("#counts")).to_contain_text("4 sentences")
    assert texts(memory) == ["Bees hum.", "Owls hoot.", "Cats purr.", "Bees hum."]


def test_text_typed_during_a_slow_save_is_kept(explorer, page, memory):
    explorer.open()
    held = explorer.hold("storeText")
    explorer.submit("Text to store", "Bees hum.")
    explorer.field("Text to store").fill("Bees hum. Owls ho")
    explorer.route_in(held).continue_()
    expect(explorer.field("Text to store")).to_have_value("Owls ho")
    assert texts(memory) == ["Bees hum."]


def test_a_request_that_hangs_says_so_and_can_be_given_up(explorer, page, memory):
    memory.store_sentence("Bees hum.")
    memory.consolidate()  # The page would ask again when consolidation ends.
    explorer.open()
    held = explorer.hold("askQuestion")
    explorer.submit("Question", "Do bees hum?")
    explorer.route_in(held)
    page.clock.fast_forward(5_000)
    expect(page.locator("#waiting")).to_be_visible()
    explorer.press("Stop waiting")
    expect(page.locator("#ask [role=alert]")).to_have_text("The server did not answer.")
    expect(page.locator("#waiting")).to_be_hidden()
    held[0].abort()
