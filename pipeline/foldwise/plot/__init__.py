"""Charts as plain shapes, written as SVG, PDF or PNG. Nothing here knows about studies or scores."""
