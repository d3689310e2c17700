"""IGA-BP: a one-hidden-layer network, its training and the immune search around it (Cheng & Liu 2018)."""
