"""Every kind of event. A new kind is a `Body` subclass in a module that is imported here."""

from .base import *  # noqa: F403
from .cells import *  # noqa: F403
from .chains import *  # noqa: F403
from .conversation import *  # noqa: F403
from .every_row import *  # noqa: F403
from .notebook import *  # noqa: F403
from .reports import *  # noqa: F403
from .review import *  # noqa: F403
from .rows import *  # noqa: F403
