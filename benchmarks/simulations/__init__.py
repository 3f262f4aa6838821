"""The parts of calibration.py: what its sections share, and a module for each section."""
