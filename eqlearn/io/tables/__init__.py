"""Tables as spreadsheets and scripts save them: a matrix, or a row for each profile or observation.

Text, workbooks and DataFrames all become a `Sheet` of cells, whose layout `layouts` tells. A matrix is read
from there, by `matrix`. A long table becomes `Records`, on pandas: `columns` declares its forms, `long_table`
sums it up by profile, and `long_form` makes the game.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
