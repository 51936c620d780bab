"""The neuron beside InterpretML's Explainable Boosting Machine, on the untuned tables with two classes."""

from accuracy import class_scores, mean, measure, times
from harness import table
from interpret.glassbox import ExplainableBoostingClassifier
from sklearn.model_selection import StratifiedKFold

from rosenblatt import TableClassifier

LEARNERS = {"default": TableClassifier, "EBM": ExplainableBoostingClassifier}


def learners(X, y):
    return LEARNERS if y.max() == 1 else {}


def run(data):
    results = measure(data, "tables_test", learners, class_scores, StratifiedKFold)
    names = results["EBM"]["score"]
    rows = [[name, *(f"{results[learner]['score'][name]:.2f}" for learner in LEARNERS)] for name in names]
    rows.append(["mean", *(f"{mean(results, learner, 'score'):.2f}" for learner in LEARNERS)])
    rows.append(["mean log loss", *(f"{mean(results, learner, 'loss'):.3f}" for learner in LEARNERS)])
    rows.append(["time over ours", "1", f"{times(results, 'EBM', 'default'):.0f}"])
    return {"readable": table(["table", *LEARNERS], rows)}
