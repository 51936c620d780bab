"""Bringing a project's record from the form of release 1.0, with one model and one list, to today's."""

from pathlib import Path

from rosenblatt.web.app.records import LabelSet, ListChoices, ProjectRecord, RankedList, Trained


def _digest_of_labels(folder: Path, count: int) -> str:
    """Return the hash of the labels that a model learned. Release 1.0 stored only their ``count``.

    A set of labels in ``folder`` that still has that ``count`` is taken to be the same. If there is none, the
    result matches no hash, so that the model is shown as outdated.
    """
    if not count:
        return ""
    for path in folder.glob("labels-*.json"):
        labels = LabelSet.model_validate_json(path.read_bytes())
        if labels.count == count:
            return labels.digest
    return "changed since"


def upgraded(stored: dict, folder: Path) -> ProjectRecord:
    """Return the record of the project in ``folder``, given the JSON that release 1.0 ``stored`` for it."""
    record = ProjectRecord.model_validate(stored)
    if stored.get("trained"):
        trained = Trained.model_validate(stored["trained"])
        trained.labels_digest = _digest_of_labels(folder, trained.labels_given)
        record.models = [trained]
        record.in_use = trained.number
    if stored.get("ranked"):
        order = record.order_for(record.list_choices or ListChoices())
        record.lists = [RankedList.model_validate({**stored["ranked"], "order": order})]
    return record
