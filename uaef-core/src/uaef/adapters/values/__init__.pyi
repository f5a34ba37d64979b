from . import amounts as amounts
from . import columns as columns
from . import times as times
