"""Encode the embedded labeller's training examples again, after any change to them or to the token budget."""

from workscope.labelling.embedded.training import store_vectors

if __name__ == "__main__":
    store_vectors()
