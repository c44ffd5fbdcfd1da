"""Every task. To add one, write a file that builds a `Task`, and list it here."""

from .auctions import AUCTIONS
from .cadical import CADICAL
from .competition import COMPETITION
from .factoring import FACTORING
from .pipeline import PIPELINE
from .portfolio import PORTFOLIO
from .routing import ROUTING
from .simplex import SIMPLEX
from .sparse import SPARSE
from .tangled import TANGLED

DEVELOPMENT = [SPARSE, TANGLED, PIPELINE, CADICAL, ROUTING]  # the search was designed on these
# These were written after it was frozen.
HELD_OUT = [PORTFOLIO, AUCTIONS, SIMPLEX, FACTORING, COMPETITION]
TASKS = {task.name: task for task in DEVELOPMENT + HELD_OUT}
