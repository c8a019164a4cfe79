"""In a script of the verifier's own, tells trajrun's witness whether an exit with 0 is its verdict.

Like trajrun_watch, this must run on Python 3.6 and later, and import next to nothing.
"""

import atexit
import os
import sys

from trajrun_watch import callers, check_assertions, is_library, state, tell, watch, work_is_calling

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, List, Tuple

exits: "List[Tuple[Any, str, Any]]" = []


def note_choice(status: "Any") -> bool:
    """Whether the script's own code is ending it with 0. Python's may be calling for the work."""
    frames = list(callers())
    is_scripts = any(
        frame is state.get("main") or not is_library(frame.f_code.co_filename) for frame in frames
    )
    state["has_chosen"] = not status and is_scripts and not work_is_calling()
    return bool(state["has_chosen"])


def watch_exit(module: "Any", name: str) -> None:
    original: "Callable[..., Any]" = getattr(module, name)

    def leave(*arguments: "Any", **named: "Any") -> "Any":
        if note_choice(any(arguments) or any(named.values())) and name == "_exit":
            tell("leaves")
        return original(*arguments, **named)

    setattr(module, name, leave)
    exits.append((module, name, leave))


def watch_raising(script: str) -> None:
    """Gives the script a SystemExit of its own, unless it would then fail to catch Python's."""

    class Chosen(SystemExit):
        def __init__(self, *status: "Any") -> None:
            super().__init__(*status)
            note_choice(any(status))

    if script.count("SystemExit") == script.count("raise SystemExit"):
        Chosen.__name__ = Chosen.__qualname__ = "SystemExit"
        vars(sys.modules["__main__"])["SystemExit"] = Chosen
    else:
        state["may_have_chosen"] = True


def on_exit() -> None:
    """Tells that the script has come to an end of its own."""
    import opcode

    main = state.get("main")
    check_assertions()
    if all(getattr(module, name, None) is own for module, name, own in exits) and (
        not main
        or state.get("has_chosen")
        or state.get("may_have_chosen")
        or opcode.opname[main.f_code.co_code[main.f_lasti]].startswith("RETURN")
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
    script = sys.argv[0]
    if script in ("", "-"):
        return read_input()
    if not script.endswith(".py"):
        return " ".join(getattr(sys, "orig_argv", sys.argv)[1:])
    with open(script, errors="replace") as file:
        return file.read()


def can_judge(script: str) -> bool:
    """Whether it can give a verdict as its status. Any other script only calls the work."""
    passes_status_on = "main())" in script and "def main" not in script
    if "pytest" in script:
        return sys.argv[0].endswith(".py")
    return any(sign in script for sign in ("assert", "unittest", "raise ", "exit(1")) or (
        "exit(" in script and not passes_status_on
    )


def start() -> None:
    script = read_script()
    watch()
    if can_judge(script):
        tell("judges")
        if "raise SystemExit" in script:
            watch_raising(script)
        for module, name in ((sys, "exit"), (os, "_exit"), (sys.modules["builtins"], "exit")):
            watch_exit(module, name)
        atexit.register(on_exit)
