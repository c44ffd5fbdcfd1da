"""Every task. To add one, write a file that builds a `Task`, and list it here."""

from .cadical import CADICAL
from .routing import ROUTING
from .sparse import SPARSE
from .tangled import TANGLED

DEVELOPMENT = [SPARSE, TANGLED, CADICAL, ROUTING]  # the search was designed on these
HELD_OUT = []  # written after it was frozen
TASKS = {task.name: task for task in DEVELOPMENT + HELD_OUT}
