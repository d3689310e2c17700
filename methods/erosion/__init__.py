"""Water erosion: the Universal Soil Loss Equation, and intensity classes."""
