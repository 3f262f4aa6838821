"""From predictions to scores, intervals and paired tests, for tuning, results and comparisons alike."""
