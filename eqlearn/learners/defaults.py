"""Which learner plays when the user names none."""

from eqlearn import learners
from eqlearn.learners.base import Learner, Role


def default_learner(role: Role) -> Learner:
    return learners.CentredTsallis() if isinstance(role.action_set, int) else learners.Fkm()
