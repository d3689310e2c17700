"""The Processing provider and its dependency check."""
