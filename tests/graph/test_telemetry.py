"""Loading the encoder reports nothing to the makers of its libraries."""

import os
import subprocess
import sys

PROGRAM = """
import sys
from pulsemem.graph.kinds.encoder import load_encoder
load_encoder(sys.argv[1]).encode("A red fox.")
from huggingface_hub import constants
print(constants.HF_HUB_DISABLE_TELEMETRY)
"""


def test_the_encoder_writes_no_device_id_and_queues_no_events(encoder_folder, tmp_path):
    environment = {"HOME": str(tmp_path), "PATH": os.environ["PATH"], "PYTHONPATH": os.pathsep.join(sys.path)}
    ran = subprocess.run([sys.executable, "-c", PROGRAM, encoder_folder], env=environment, capture_output=True)
    assert (ran.stdout.strip(), list(tmp_path.rglob("*"))) == (b"True", []), ran.stderr
