"""The lock around each import that isotok makes of itself on first use.

If one thread imports a package while another imports one of its modules, Python can find the two
in a deadlock and fail one of them.
"""

import os
from _thread import RLock  # `threading` would slow the start

import_lock = RLock()

if hasattr(os, "register_at_fork"):  # a child must not start in the middle of an import
    os.register_at_fork(
        before=import_lock.acquire,
        after_in_parent=import_lock.release,
        after_in_child=import_lock.release,
    )
