"""Removing conversations and users from everything that a study has written."""

from collections.abc import Sequence

from workscope.conversations.forgetting import conversations_to_forget, forget_conversations
from workscope.errors import UserError
from workscope.llm.forgetting import forget_answers
from workscope.llm.spending import answers_held
from workscope.study.folder import StudyFolder
from workscope.study.label_sets import remove_labels, stored_label_sets
from workscope.study.results import withdraw_results
from workscope.study.shards import read_all_rows
from workscope.validation.store import forget_human_labels


def forget(study: StudyFolder, conversation_ids: Sequence[str], user_ids: Sequence[str]) -> int:
    """Returns how many conversations went. The caller holds the study's lock, and publishes afterwards.

    The conversations themselves go last, so that after a crash the same command finds them and finishes.
    """
    rows = conversations_to_forget(study, conversation_ids, user_ids)
    if unknown := sorted(set(conversation_ids) - set(rows["conversation_id"])):
        raise UserError(
            f"The study has no conversation {', '.join(unknown)}, and nothing was removed. "
            "`workscope export conversations` lists the ids."
        )
    if rows.height:
        withdraw_results(study)
        forget_answers(study, {*rows["content_hash"], *_superseded_hashes(study)})
        forget_human_labels(study, rows["conversation_id"])
        remove_labels(study, rows["conversation_id"])
    forget_conversations(study, conversation_ids, user_ids)
    return rows.height


def _superseded_hashes(study: StudyFolder) -> set[str]:
    """Answers about the earlier forms of grown conversations. Nothing says whose they were, so all of them go."""
    owners = {owner for label_set in stored_label_sets(study) for owner, _ in answers_held(study, label_set.id)}
    return owners - set(read_all_rows(study)["content_hash"])
