"""A study's folder: settings, paths, the lock, atomic writes, shards, labels and published results."""
