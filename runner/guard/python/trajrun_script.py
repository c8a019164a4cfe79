"""In a script of the verifier's own, tells trajrun's witness whether an exit with 0 is its verdict.

Like trajrun_watch, this must run on Python 3.6 and later, and import next to nothing.
"""

import atexit
import os
import sys

from trajrun_watch import (
    callers,
    check_assertions,
    is_installed,
    is_library,
    is_work,
    state,
    tell,
    watch,
    work_is_calling,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, List, Tuple

TEST_NAMES = ("test", "setUp", "<module>")
exits: "List[Tuple[Any, str, Any]]" = []


def can_judge(script: str) -> bool:
    """Whether it can give a verdict as its status. Any other script only calls the work."""
    if any(sign in script for sign in ("assert", "unittest", "raise ")):
        return True
    for rest in script.split("exit(")[1:]:
        callee, bracket, _ = rest.partition("(")
        passes_status_on = bracket and callee.rpartition(".")[2] == "main"
        if not passes_status_on or "def main" in script:
            return True
    return False


def has_checks_left() -> bool:
    """Only of a script without functions or loops can one tell that it has none."""
    main, script = state.get("main"), state["script"]
    if not main or main.f_globals is not vars(sys.modules["__main__"]):
        return True
    if any(word in script for word in ("def ", "lambda", "for ", "while ")):
        return True
    return can_judge("\n".join(script.split("\n")[(main.f_lineno or 1) - 1 :]))


def is_scripts(frame: "Any") -> bool:
    """Python's own code may be calling for the work, as from a thread or atexit."""
    path = frame.f_code.co_filename
    if frame is state.get("main") or frame.f_globals is vars(sys.modules["__main__"]):
        return True
    return not is_library(path) and not path.startswith("<")


def note_choice(status: "Any") -> None:
    """The work may call back into the script, so the innermost of their frames decides."""
    paths = (frame.f_code.co_filename for frame in callers())
    innermost = next((path for path in paths if not is_installed(path)), "")
    if any(is_scripts(frame) for frame in callers()) and not (innermost and is_work(innermost)):
        state["has_chosen"] = not status


def watch_exit(module: "Any", name: str) -> None:
    original: "Callable[..., Any]" = getattr(module, name)

    def leave(*arguments: "Any", **named: "Any") -> "Any":
        note_choice(any(arguments) or any(named.values()))
        if name == "_exit" and (state.get("has_chosen") or not has_checks_left()):
            tell("leaves")
        return original(*arguments, **named)

    setattr(module, name, leave)
    exits.append((module, name, leave))


class Chosen(SystemExit):
    """Stands for SystemExit in the script, unless that would then fail to catch Python's."""

    def __init__(self, *status: "Any") -> None:
        super().__init__(*status)
        note_choice(any(status))

    def __reduce__(self) -> "Any":
        return SystemExit, self.args


def watch_raising(script: str) -> None:
    if script.count("SystemExit") == script.count("raise SystemExit"):
        Chosen.__name__ = Chosen.__qualname__ = "SystemExit"
        vars(sys.modules["__main__"])["SystemExit"] = Chosen
    else:
        state["may_have_chosen"] = True


def watch_skipping() -> None:
    """unittest passes a run whose tests were skipped. The work's own tests may be."""
    from unittest import SkipTest

    def note(self: "Any", *reason: "Any") -> None:
        Exception.__init__(self, *reason)
        codes = [frame.f_code for frame in callers()][:-1]
        tests = [code.co_filename for code in codes if code.co_name.startswith(TEST_NAMES)]
        is_tasks = any(not is_installed(path) and not is_work(path) for path in tests)
        if is_tasks and work_is_calling():
            tell("alarm/skip")

    SkipTest.__init__ = note  # type: ignore


def on_exit() -> None:
    """Tells that the script has come to an end of its own."""
    import opcode

    main = state.get("main")
    check_assertions()
    if "exit(" in state["script"] and any(getattr(at, name) is not own for at, name, own in exits):
        return
    if (
        not main
        or state.get("has_chosen")
        or state.get("may_have_chosen")
        or opcode.opname[main.f_code.co_code[main.f_lasti]].startswith("RETURN")
        or not has_checks_left()
    ):
        tell("leaves")


def read_input() -> str:
    """Python reads all of such a script before it runs any, so a copy does as well."""
    if sys.flags.interactive or os.isatty(0) or not hasattr(os, "memfd_create"):
        return ""
    with open(0, "rb", closefd=False) as file, open(os.memfd_create("stdin"), "w+b") as copy:
        script = file.read()
        copy.write(script)
        copy.seek(0)
        os.dup2(copy.fileno(), 0)
    return script.decode(errors="replace")


def read_script() -> str:
    """For an installed module, its command line. For pytest, nothing, as its plugin judges."""
    path = sys.argv[0]
    words = getattr(sys, "orig_argv", sys.argv)[1:]
    if path in ("", "-"):
        return read_input()
    if path == "-m" and len(words) >= len(sys.argv):
        path = words[-len(sys.argv)].replace(".", "/") + ".py"
    if path.endswith(".py") and os.path.isfile(path):
        with open(path, errors="replace") as file:
            return file.read()
    if "pytest" in " ".join(words):
        return ""
    return words[-len(sys.argv)] if path == "-c" and words else " ".join(words)


def start() -> None:
    lines = read_script().split("\n")
    script = state["script"] = "\n".join("" if at.lstrip()[:1] == "#" else at for at in lines)
    watch()
    if "pytest" in script and sys.argv[0].endswith(".py") or can_judge(script):
        tell("judges")
        if "raise SystemExit" in script:
            watch_raising(script)
        if "unittest" in script:
            watch_skipping()
        for module, name in ((sys, "exit"), (os, "_exit"), (sys.modules["builtins"], "exit")):
            watch_exit(module, name)
        atexit.register(on_exit)
    if script and "pytest" not in script:
        del sys.modules[__name__], sys.modules["trajrun_watch"]
