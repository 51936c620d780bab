"""From the command's flags to a learner."""

from dataclasses import replace

from rosenblatt import rule
from rosenblatt.engine.learner import Learner
from rosenblatt.messages import Refusal
from rosenblatt.model import algorithms
from rosenblatt.model.model import Model
from rosenblatt.model.settings import DEFAULT_LEARNER
from rosenblatt.wording.words import KEYWORDS

_FLAGS = {keyword: flag for flag, keyword in KEYWORDS.items()} | {"class_weight": "--balanced"}


def flag_of(setting: str) -> str:
    return _FLAGS.get(setting, "--" + setting.replace("_", "-"))


def chosen_learner(name: str | None, overrides: dict, base: Model | None) -> Learner | None:
    """Return the named algorithm, or the base's, with the overrides that are not None.

    None is the default.
    """
    given = {setting: value for setting, value in overrides.items() if value is not None}
    algorithm = algorithms.of(base.learner if base else DEFAULT_LEARNER)
    if name is None and not base and "penalty" in given:
        name = "perceptron"
    if name is not None and algorithms.named(name) != algorithm:
        if base:
            raise Refusal("base_algorithm", algorithm=algorithm.class_name)
        algorithm = algorithms.named(name)
        learner = algorithm.learner_type()
    elif base:
        learner = replace(base.learner, early_stopping=False)
    elif given.keys() <= {"random_state"}:
        return None
    else:
        learner = DEFAULT_LEARNER
    for setting in given.keys() - set(learner.setting_names()):
        raise Refusal("not_for_algorithm", flag=flag_of(setting), algorithm=algorithm.class_name)
    rule.check_number("--eta", given.get("eta0", 1))
    rule.check_number("--min-margin", given.get("min_margin", 0), zero=True)
    learner = replace(learner, **given)
    if "alpha" in given and not learner.settings()["penalty"]:
        raise Refusal("needs_flag", flag="--alpha", other="--penalty")
    return learner
