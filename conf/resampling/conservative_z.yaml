# Repeated holdouts, with a variance from the same holdouts within random halves of the rows.
name: conservative_z
test_size: 0.1  # a share of the rows, or their number; a third at most
repeats: 15
halvings: 10    # each model is fitted repeats x (1 + 2 x halvings) times
stratify: true
