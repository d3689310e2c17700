"""Which bands a network leans on, and which of them to keep."""
