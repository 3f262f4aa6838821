"""What the cells of a column mean: numbers, dates or labels, used as inputs, target, groups or time."""
