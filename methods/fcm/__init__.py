"""Fuzzy C-means, classic and as improved by Xin, Chu & Gu."""
