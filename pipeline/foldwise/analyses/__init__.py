"""What a study shows beyond its ranking. Each analysis is one file; `registry` lists them."""
