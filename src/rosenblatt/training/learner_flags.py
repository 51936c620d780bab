"""From the command's flags to a learner. Some defaults wait until the labels have shown the task."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from rosenblatt import rule
from rosenblatt.engine.learner import Learner
from rosenblatt.messages import Refusal
from rosenblatt.model import algorithms
from rosenblatt.model.model import Model
from rosenblatt.model.settings import DEFAULT_LEARNER, Settings
from rosenblatt.wording.words import KEYWORDS

_FLAGS = {keyword: flag for flag, keyword in KEYWORDS.items()} | {
    "class_weight": "--balanced",
    "learning_rate_init": "--eta",
}

TASKS = ("classes", "amount")
AUTO = "auto"  # no learner itself: it starts from the task's neuron
_IMPLIED = {"penalty": "perceptron", "hidden_layer_sizes": "multilayer"}
_NEURONS = {"classes": "logistic", "amount": "linear"}


def flag_of(setting: str) -> str:
    return _FLAGS.get(setting, "--" + setting.replace("_", "-"))


def layer_sizes(given: str | Sequence[int] | None) -> Sequence[int] | None:
    """Return the sizes in a text such as 128,128."""
    if not isinstance(given, str):
        return given
    if not re.fullmatch(r" *[1-9][0-9]{0,8}([ ,x]+[1-9][0-9]{0,8})*[ ,]*", given):
        raise Refusal("bad_hidden", value=given)
    return tuple(map(int, re.findall("[0-9]+", given)))


@dataclass(frozen=True)
class LearnerFlags:
    """None stands for a flag that was not given."""

    algorithm: str | None = None
    task: str | None = None
    terms: str | None = None
    overrides: Mapping[str, object] = field(default_factory=dict)  # the learner's settings

    def tasks(self, base: Model | None) -> tuple[str, ...]:
        """Return the tasks that the flags leave open."""
        rule.check_choice("--task", self.task or TASKS[0], TASKS)
        rule.check_choice("--algorithm", self.algorithm or AUTO, [*algorithms.by_name(), AUTO])
        if base and self.task not in (None, base.task.name):
            raise Refusal("base_task", task=base.task.name)
        if base:
            return (base.task.name,)
        able = (
            TASKS
            if self.algorithm in (None, AUTO)
            else tuple(algorithms.named(str(self.algorithm)).estimators)
        )
        if self.task and self.task not in able:
            raise Refusal(
                f"cannot_learn_{self.task}", algorithm=algorithms.named(str(self.algorithm)).class_name
            )
        return (self.task,) if self.task else able

    def _default(self, task: str, base: Model | None, given: Collection[str]) -> Learner:
        name = None if self.algorithm == AUTO else self.algorithm
        if base:
            if name not in (None, algorithms.of(base.learner).name):
                raise Refusal("base_algorithm", algorithm=algorithms.of(base.learner).class_name)
            return (
                replace(base.learner, early_stopping=False) if base.learner.stops_by_error else base.learner
            )
        if self.algorithm is None:  # a flag that only one learner has asks for that learner
            name = next(
                (
                    _IMPLIED[setting]
                    for setting in given
                    if _IMPLIED.get(setting) and task in algorithms.named(_IMPLIED[setting]).estimators
                ),
                None,
            )
        if name is None and (self.algorithm == AUTO or task == "amount"):
            name = _NEURONS[task]
        if name in (None, algorithms.of(DEFAULT_LEARNER).name):
            return DEFAULT_LEARNER
        return algorithms.named(str(name)).learner_type()

    def _learner(self, task: str, base: Model | None) -> Learner | None:
        """Return the named algorithm, or the base's, with the overrides. None is the default for classes."""
        given: dict = {name: value for name, value in self.overrides.items() if value is not None}
        learner = self._default(task, base, given)
        if learner is DEFAULT_LEARNER and given.keys() <= {"random_state"}:
            return None
        if "eta0" in given and "learning_rate_init" in learner.setting_names():
            given["learning_rate_init"] = given.pop("eta0")
        for setting in given.keys() - set(learner.setting_names()):
            algorithm = AUTO if self.algorithm == AUTO else algorithms.of(learner).class_name_for(task)
            raise Refusal("not_for_algorithm", flag=flag_of(setting), algorithm=algorithm)
        rule.check_number("--eta", given.get("eta0", 1))
        rule.check_number("--min-margin", given.get("min_margin", 0), zero=True)
        learner = replace(learner, **given)
        if "alpha" in given and not learner.settings().get("penalty", True):
            raise Refusal("needs_flag", flag="--alpha", other="--penalty")
        return learner

    def settled(self, settings: Settings, task: str, base: Model | None) -> Settings:
        """Return the settings with the learner and the terms for this task, checked."""
        bends = not base and (task == "amount" or self.algorithm == AUTO)
        terms = self.terms or ("auto" if bends else "linear")
        settings = replace(settings, learner=self._learner(task, base), terms=terms)
        if self.algorithm == AUTO and not base:
            settings = replace(settings, algorithm=AUTO)
        for flag, given in (("--positive", settings.positive), ("--cutoff", settings.cutoff)):
            if task == "amount" and given is not None:
                raise Refusal("not_for_amount", flag=flag)
        settings.check()
        return settings

    def provisional(self, settings: Settings, base: Model | None) -> Settings:
        """Return the settings for the first task that the flags suit, or refuse flags that suit none."""
        refusals = []
        for task in self.tasks(base):
            try:
                return self.settled(settings, task, base)
            except ValueError as refusal:
                refusals.append(refusal)
        raise refusals[0]
