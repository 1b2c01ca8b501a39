"""AutoEUSClassifier beside its peers: ``python -m benchmarks.auto --data FOLDER``."""
