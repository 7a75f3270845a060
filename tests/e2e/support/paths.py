"""Where the checkout, the build tree and the public sample files are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("SONDE_INTERNAL_TEST_BUILD", ROOT / "build")).resolve()
PROGRAMS = ROOT / "tests" / "programs"
SHARED = ROOT.parent / "shared"
