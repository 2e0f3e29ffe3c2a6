"""Which learner plays when the user names none."""

from eqlearn.learners.base import Learner, Role
from eqlearn.learners.exp3 import Exp3


def default_learner(role: Role) -> Learner:
    return Exp3()
