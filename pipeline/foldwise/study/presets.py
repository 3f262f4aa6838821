from foldwise.config.presets import defaults as defaults  # FORWARDER
