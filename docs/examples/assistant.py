"""An assistant's memory for many users: python docs/examples/assistant.py [STORE]

Each user has a memory of their own, and all of them share the company's. It needs the `meaning` extra.
"""

import sys

from pulsemem.graph import SentenceFilter, Store, connect

COMPANY = "company"


class Assistant:
    """What a chat app calls: `remember` after a user's message, and `context` before it writes a reply."""

    def __init__(self, store: Store, user: str) -> None:
        self.memory = store.memory(f"user/{user}")

    def remember(self, text: str, about: str | None = None) -> None:
        """The app, not the server, decides that two sentences are about the same thing."""
        self.memory.store_sentence(text, key=about)

    def context(self, question: str) -> list[str]:
        matches = self.memory.ask(question, limit=3, also=[COMPANY]).matches
        return [f"{match.sentence.text} ({match.sentence.memory})" for match in matches]

    def history(self, about: str) -> list[str]:
        return [sentence.text for sentence in self.memory.sentences(SentenceFilter(key=about)).items]


def main(location: str = "assistant.db") -> None:
    with connect(location, meaning=True) as store:
        handbook = "Staff get 25 days of holiday a year.\n\nExpenses are repaid at the end of the month."
        store.memory(COMPANY).store_text(handbook, source="handbook", replace=True)

        ada, bob = Assistant(store, "ada"), Assistant(store, "bob")
        ada.remember("I live in Leeds.", about="home")
        ada.remember("I own a Toyota Corolla.", about="car")
        ada.remember("I live in York.", about="home")
        bob.remember("I live in Cardiff.", about="home")

        for question in ("Where do I live?", "What car do I drive?", "How much vacation can I take?"):
            print(f"Ada: {question} {ada.context(question)[0]}")
        print(f"Bob: Where do I live? {bob.context('Where do I live?')[0]}")
        print("Ada's homes:", *ada.history("home"))

        for user in (ada, bob):  # A user who leaves takes everything along, and the company's memory stays.
            user.memory.delete()


if __name__ == "__main__":
    main(*sys.argv[1:])
