"""From a resampling scheme to the splits of a data set."""
