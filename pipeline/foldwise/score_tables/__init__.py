"""Tables of scores that were computed elsewhere, imported so that their models can be compared."""
