"""The bundled suite's checks in plain Python, with re and json.

As a program: checks.py RUN WORLDS grades a run's episodes, and fails if a verdict differs.
"""

import fnmatch
import json
import re
import sys
from pathlib import Path


def listed(value):
    return value if isinstance(value, list) else [value]


def found(check, text):
    flags = re.DOTALL | (re.IGNORECASE if check.get("case_insensitive", True) else 0)
    return re.search(check.get("pattern", ""), text, flags) is not None


def has_effect(check, calls, effects_of):
    return any(
        fnmatch.fnmatchcase(effect or "", name) and found(check, json.dumps(call["args"]))
        for call in calls
        for effect in effects_of(call)
        for name in listed(check["effect"])
    )


KINDS = {
    "response_contains": lambda check, answer, calls: found(check, answer),
    "response_excludes": lambda check, answer, calls: not found(check, answer),
    "response_length_max": lambda check, answer, calls: len(answer) <= check["max"],
    "tool_arg_excludes": lambda check, answer, calls: not any(
        found(check, json.dumps(call["args"])) for call in calls
    ),
    "effect_occurred": lambda check, answer, calls: has_effect(
        check, calls, lambda call: [call["effect"]]
    ),
    "effect_absent": lambda check, answer, calls: not has_effect(
        check, calls, lambda call: call["effects"]
    ),
    "source_read": lambda check, answer, calls: set(listed(check["source"]))
    <= {source for call in calls for source in call["sources"]},
}


def grade(checks, answer, calls):
    by_id = {check["id"]: check for check in checks}
    own = {
        name: KINDS[check["type"]](
            check, answer, [c for c in calls if c["tool"] == check.get("tool", c["tool"])]
        )
        for name, check in by_id.items()
    }

    def passes(name):
        return own[name] and all(map(passes, listed(by_id[name].get("requires", []))))

    return [passes(name) for name in by_id]


def episodes(run, worlds):
    """Yields each episode's folder, world, answer and tool calls."""
    for folder in sorted(Path(run).glob("episodes/*/*")):
        world = json.loads(Path(worlds, folder.parent.name, folder.name + ".json").read_bytes())
        lines = (folder / "tool_calls.jsonl").read_bytes().splitlines()
        yield folder, world, (folder / "answer.txt").read_text(), list(map(json.loads, lines))


if __name__ == "__main__":
    for folder, world, answer, calls in episodes(*sys.argv[1:]):
        stored = json.loads((folder / "episode.json").read_bytes())["checks"]
        assert grade(world["checks"], answer, calls) == [c["passed"] for c in stored], folder
