"""What the cascade stores to keep checking its local model, and what it publishes."""

import dataframely as dy

from workscope.tables.columns import choice, fraction
from workscope.tables.vocabulary import SIDES


class CascadeChecks(dy.Schema):
    """One row per conversation that the LLM labelled, with what the local model said before it learnt the answer."""

    conversation_id = dy.String(primary_key=True)
    content_hash = dy.String()
    checked_at = dy.Datetime(time_zone="UTC")
    chance = dy.Float64(min_exclusive=0, max=1, description="That the LLM would be asked.")
    confidence = dy.Float64()
    local = dy.List(dy.String(), description="Each match as side and id, such as `user 4.A.3.b.1.I01`.")
    teacher = dy.List(dy.String())


class CascadeShares(dy.Schema):
    """One row per side and activity of a cascade study: the share, corrected by the LLM's random checks."""

    side = choice(SIDES, primary_key=True)
    iwa_id = dy.String(primary_key=True)
    title = dy.String()
    share = fraction()
    corrected = fraction()
    corrected_low = fraction()
    corrected_high = fraction()
