"""Python runs this as it starts in a verifier's jail. It then runs the one that this has hidden."""

import sys
from posix import open as open_path


def start() -> None:
    folder = __file__.rpartition("/")[0]
    try:
        open_path(folder + "/tell/own", 0)
    except FileExistsError:
        # pytest loads sooner unwatched, and its plugin then starts the watch.
        if hasattr(sys, "addaudithook") and not sys.argv[0].endswith("/pytest"):
            __import__("trajrun_script").start()
    except OSError:
        pass
    own, at = sys.modules.pop(__name__), sys.path.index(folder)
    sys.path[:] = [path for path in sys.path if path != folder]
    try:
        __import__(__name__)
    except ImportError:
        pass
    finally:
        sys.modules.setdefault(__name__, own)
        sys.path.insert(at, folder)


start()
