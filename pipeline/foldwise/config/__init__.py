"""What the user asks for, as typed values: read, merged and checked once."""
