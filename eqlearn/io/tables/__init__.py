"""Tables as spreadsheets and scripts save them: a matrix, or a row for each profile or observation.

A table is read only if exactly one reading accounts for all of it. Otherwise `ambiguity` names each reading
with its argument.

- Text and workbooks become `rows` of `cells`, and those a `sheet`, whose layout `layouts` tells.
- A matrix needs no pandas: `pairs` parts its cells, `grid` finds its labels, and `matrix` makes the game.
- A long table becomes `records`, on pandas. `columns`, `seats` and `sides` say what each holds and whose it
  is, `actions`, `payoffs` and `winners` read them, `long_table` sums them up, and `long_form` makes the game.
  `tallies` and `sweeps` see that no column is left out which would change it.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
