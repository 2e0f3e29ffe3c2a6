"""Display in Jupyter and its kin."""


class Displayed:
    """A game or a result that a notebook shows as tables."""

    def _repr_html_(self) -> str:
        from eqlearn.reports.markup import fragment

        return fragment(self)
