"""Association rules between classified attributes (Lei, Wang & Yang 2009)."""
