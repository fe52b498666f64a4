"""The closed sets of values that tables hold."""

from typing import Literal, get_args

Side = Literal["user", "ai"]
Role = Literal["user", "assistant"]
Completion = Literal["none", "partial", "full", "unobservable"]
Use = Literal["work", "study", "personal", "unclear"]
LabelStatus = Literal["labelled", "needs_review", "refused", "failed", "unreadable"]

SIDES: tuple[Side, ...] = get_args(Side)
ROLES: tuple[Role, ...] = get_args(Role)
COMPLETIONS: tuple[Completion, ...] = get_args(Completion)
USES: tuple[Use, ...] = get_args(Use)
LABEL_STATUSES: tuple[LabelStatus, ...] = get_args(LabelStatus)
STATUSES = (*LABEL_STATUSES, "excluded", "pending")
FEEDBACKS = ("up", "down")
SCOPES = ("none", "minimal", "limited", "moderate", "significant", "complete")
MODERATE = SCOPES.index("moderate")
