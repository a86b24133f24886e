"""The programs in docs/examples, run as a reader would."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"

pytestmark = pytest.mark.parametrize("location", ["sqlite"], indirect=True)


def run(program, *arguments):
    return subprocess.check_output([sys.executable, EXAMPLES / program, *arguments], text=True)


@pytest.mark.usefixtures("encoder_folder")
def test_the_assistant_keeps_users_apart_and_shares_the_handbook(location):
    assert run("assistant.py", location).splitlines() == [
        "Ada: Where do I live? I live in York. (user/ada)",
        "Ada: What car do I drive? I own a Toyota Corolla. (user/ada)",
        "Ada: How much vacation can I take? Staff get 25 days of holiday a year. (company)",
        "Bob: Where do I live? I live in Cardiff. (user/bob)",
        "Ada's homes: I live in Leeds. I live in York.",
    ]


def test_the_help_desk_follows_its_folder(serve, tmp_path):
    url = str(serve().http.base_url.join("/graphql"))
    folder = Path(shutil.copytree(EXAMPLES / "articles", tmp_path / "articles"))
    reply = run("help_desk.py", folder, "How do I reset my password?", url)
    assert "1. Choose **Forgot password** on the sign-in page.\n2. Open the link" in reply
    assert reply.endswith("From account.md\nSee also: sync.md, When files stop syncing\n")

    billing = folder / "billing.md"
    billing.write_bytes(billing.read_bytes().replace(b"14 days", b"30 days"))
    (folder / "account.md").unlink()
    assert "within 30 days" in run("help_desk.py", folder, "Can I get a refund?", url)
    assert run("help_desk.py", folder, "How do I close my account?", url) == "No article answers that.\n"
