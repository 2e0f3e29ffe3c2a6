from . import schedules as schedules
from .base import Learner as Learner
from .exp3 import Exp3 as Exp3
