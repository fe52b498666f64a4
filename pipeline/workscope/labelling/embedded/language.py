"""Telling when a conversation is in a language that the encoder was not trained on."""

from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from workscope.labelling.labeller import Transcript

_TRAINED = (
    "ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr ms my nl no pl pt "
    "ro ru sk sl sq sr sv th tr uk ur vi zh"
)
# Close varieties that the identifier often names for those, and its code for text in no language.
_ALIKE = "ary arz bs nn pcm wuu yue zxx"
READABLE = frozenset(f"{_TRAINED} {_ALIKE}".split())
LEAST_CHANCE = 0.1  # Code and short prompts are hard to place, so doubt counts as readable.


def is_readable(transcript: Transcript) -> bool:
    opening = " ".join(message.text[:200] for message in transcript.messages[:4])
    return sum(chance for language, chance in _identifier().rank(opening) if language in READABLE) >= LEAST_CHANCE


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
