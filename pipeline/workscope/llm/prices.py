"""What tokens cost: the list prices that genai-prices ships, or the study's own."""

from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

import genai_prices
from genai_prices.types import ModelPrice

from workscope.errors import UserError
from workscope.llm.request import Usage
from workscope.study.settings.llm import Llm

BATCH_FACTOR = 0.5


@dataclass(frozen=True)
class Tariff:
    rates: ModelPrice
    source: str

    def dollars(self, usage: Usage) -> float:
        counts = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            cache_read_tokens=usage.cached_tokens,
            cache_write_tokens=usage.cache_write_tokens,
            output_tokens=usage.output_tokens,
        )
        return float(self.rates.calc_price(counts)["total_price"])

    def most_dollars(self, input_tokens: int, output_tokens: int) -> float:
        """With nothing read from the cache, and all of it written there if that costs more."""
        return max(self.dollars(Usage(input_tokens, 0, written, output_tokens)) for written in (0, input_tokens))


def find_tariff(settings: Llm, model: str) -> Tariff | None:
    if own := settings.prices.get(model):
        rates = ModelPrice(
            input_mtok=Decimal(str(own.input)),
            output_mtok=Decimal(str(own.output)),
            cache_read_mtok=Decimal(str(own.input if own.cached_input is None else own.cached_input)),
        )
        return Tariff(rates, "the prices in study.toml")
    for address in dict.fromkeys([settings.address, None]):
        with suppress(LookupError):
            found = genai_prices.calc_price(genai_prices.Usage(input_tokens=1), model, provider_api_url=address)
            if found.model_price.input_mtok is not None:
                source = f"{found.provider.name}'s list prices (genai-prices {genai_prices.__version__})"
                return Tariff(found.model_price, source)
    return None


def how_to_set_a_price(model: str) -> str:
    return (
        f'Under [llm] in study.toml, add prices = {{"{model}" = {{input = 0.1, output = 0.5}}}} '
        "with its dollars per million tokens (0 for a model of your own)."
    )


def unknown_price(model: str) -> UserError:
    return UserError(f"The price of {model} is unknown, so the budget cannot be kept. {how_to_set_a_price(model)}")
