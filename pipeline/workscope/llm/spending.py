"""What has been paid for."""

from workscope.llm.ledger import PAID_FOR, ledger_path, open_ledger
from workscope.study.folder import StudyFolder
from workscope.study.manifest import Spending


def spent(study: StudyFolder, *, run_id: str | None = None, account: str | None = None) -> Spending:
    """The calls of one run, of one account, of both, or all. A batch belongs to the run that sent it."""
    if not ledger_path(study).exists():
        return Spending()
    with open_ledger(study) as ledger:
        rows = ledger.execute(
            """SELECT calls, input_tokens, cached_tokens, output_tokens, dollars FROM spending
            WHERE run_id = coalesce(?, run_id) AND account = coalesce(?, account)""",
            (run_id, account),
        ).fetchall()
    if not rows:
        return Spending()
    calls, inputs, cached, outputs, dollars = zip(*rows, strict=True)
    return Spending(
        calls=sum(calls),
        input_tokens=sum(inputs),
        cached_tokens=sum(cached),
        output_tokens=sum(outputs),
        dollars=None if None in dollars else sum(dollars),
    )


def answers_held(study: StudyFolder, account: str) -> dict[tuple[str, int], int]:
    """How many answers are stored, or awaited from a batch, for each owner and sample number of an account."""
    if not ledger_path(study).exists():
        return {}
    with open_ledger(study) as ledger:
        rows = ledger.execute(
            f"SELECT owner, sample, count(*) FROM owners WHERE account = ? AND {PAID_FOR} GROUP BY owner, sample",
            (account,),
        )
        return {(owner, sample): count for owner, sample, count in rows}
