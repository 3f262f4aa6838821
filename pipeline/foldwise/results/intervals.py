# FORWARDER: use Score.uses_training_error
BLENDS = ("b632", "b632plus", "per_replicate")
