"""In the verifier's own Python processes, tells trajrun's witness whose code does what.

runner/guard/messages.h has the messages. This must run on Python 3.6 and later, and
import next to nothing, since the task's tests wait for it.
"""

import atexit
import errno
import os
import sys
from posix import open as open_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, Iterator, List, Tuple

FOLDER = "/.guard"
LIBRARY = os.__file__.rpartition("/")[0]
REPORTS = ("ctrf.json", "reward.json", "reward.txt")
known: "Dict[str, bool]" = {}
state: "Dict[str, Any]" = {}
exits: "List[Tuple[Any, str, Any]]" = []


def tell(message: str) -> int:
    """Returns the witness's answer."""
    try:
        path = (FOLDER + "/tell/" + message[:1000]).encode("utf-8", "replace")
        open_path(path.replace(b"\0", b""), 0)
    except OSError as error:
        return error.errno or 0
    return 0


def is_library(path: str) -> bool:
    return path.startswith(LIBRARY) and "-packages/" not in path


def is_installed(path: str) -> bool:
    return path.startswith((LIBRARY, FOLDER, "<frozen")) or "-packages/" in path


def is_work(path: str) -> bool:
    if path not in known:
        known[path] = not is_installed(path) and tell("whose/" + path) == errno.EBUSY
    return known[path]


def callers() -> "Iterator[Any]":
    frame: "Any" = sys._getframe(1)
    while frame:
        if not frame.f_code.co_filename.startswith(FOLDER):
            yield frame
        frame = frame.f_back


def work_is_calling() -> bool:
    return any(is_work(frame.f_code.co_filename) for frame in callers())


def assertions() -> "Dict[str, Any]":
    case = getattr(sys.modules.get("unittest.case"), "TestCase", None)
    return (
        {name: getattr(value, "__code__", None) for name, value in vars(case).items()}
        if case
        else {}
    )


def check_assertions() -> None:
    now = assertions()
    if any(now.get(name) is not code for name, code in state.get("assertions", {}).items()):
        tell("alarm/assertions")


def on_exec(code: "Any") -> None:
    path = getattr(code, "co_filename", "")
    if is_installed(path):
        return
    if path.startswith("<"):
        caller = next(callers(), None)
        if caller and not is_installed(caller.f_code.co_filename):
            tell("evaluates")
    elif is_work(path):
        tell("runs/" + path)
        frames = list(callers())
        state.setdefault("main", frames[-1] if frames else None)
        state.setdefault("assertions", assertions())
        names = [
            frame.f_locals.get("name")
            for frame in frames
            if frame.f_code.co_name == "_find_and_load"
        ]
        if names and names[0] in getattr(sys, "stdlib_module_names", ()):
            tell("shadows/" + path)


def on_open(path: "Any", flags: int) -> None:
    if flags & (os.O_WRONLY | os.O_RDWR) and str(path).endswith(REPORTS):
        if work_is_calling():
            tell("work-writes")
        elif not all(is_library(frame.f_code.co_filename) for frame in callers()):
            tell("writes")


def on_event(event: str, arguments: "Tuple[Any, ...]") -> None:
    if event == "open":
        on_open(arguments[0], arguments[2])
    elif event == "exec":
        on_exec(arguments[0])
    elif event == "pickle.find_class":
        tell("evaluates")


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


def watch() -> None:
    if hasattr(sys, "addaudithook") and not state.get("watches"):
        state["watches"] = True
        tell("watches")
        sys.addaudithook(on_event)


def start() -> None:
    # pytest loads sooner unwatched, and its plugin then starts the watch.
    if not hasattr(sys, "addaudithook") or sys.argv[0].endswith("/pytest"):
        return
    script = read_script()
    watch()
    if can_judge(script):
        tell("judges")
        if "raise SystemExit" in script:
            watch_raising(script)
        for module, name in ((sys, "exit"), (os, "_exit"), (sys.modules["builtins"], "exit")):
            watch_exit(module, name)
        atexit.register(on_exit)
