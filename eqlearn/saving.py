"""What lets a result be saved."""

from os import PathLike


class Saveable:
    """A frozen dataclass that `io.results.CLASSES` lists."""

    def save(self, path: str | PathLike[str]) -> None:
        """Write this result to one file, which `eq.load_run` reads."""
        from eqlearn.io.results import save_result

        save_result(self, path)
