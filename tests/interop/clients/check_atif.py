"""Validates each named file with the atif package, and prints how many there were."""

import sys
from pathlib import Path

from atif import Trajectory

for name in sys.argv[1:]:
    Trajectory.model_validate_json(Path(name).read_bytes(), strict=True)
print(len(sys.argv) - 1)
