"""Genetic operators that the rule miner and the network search share."""
