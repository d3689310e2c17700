"""Grading a delivery of orthoimage sheets."""
