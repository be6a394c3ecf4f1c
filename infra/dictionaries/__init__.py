"""The dictionaries that come with nia. They also serve as seeds."""

from pathlib import Path

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.txt"))}
