"""The local labeller: a sentence encoder and word counts under kernel ridge regression."""
