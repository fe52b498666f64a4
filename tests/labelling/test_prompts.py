import hashlib
import re
from importlib.resources import files

import pytest

from workscope.labelling.prompts import load_prompt

NAMES = sorted(p.name[:-4] for p in files("workscope.labelling.prompts").iterdir() if p.name.endswith(".txt"))

# Add a line for each new version; never change one.
RELEASED = {
    ("single_call", "1.0.0"): "5c90441a1fac",
    ("two_stage_completion", "1.0.0"): "56875935c3e5",
    ("two_stage_judge", "1.0.0"): "c309a1e241a1",
    ("two_stage_summary", "1.0.0"): "85286204dd68",
}


@pytest.mark.parametrize("name", NAMES)
def test_a_changed_prompt_has_a_new_version(name):
    version, text = load_prompt(name)
    digest = hashlib.sha256(text.encode()).hexdigest()[:12]
    assert re.fullmatch(r"\d+\.\d+\.\d+", version)
    assert RELEASED.get((name, version)) == digest, f"Raise the version in {name}.txt, and add it here with {digest}."
