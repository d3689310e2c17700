"""A trained network, as it is stored and applied."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Network:
    """softmax(output_weights · tanh(hidden_weights · (x − centre)/spread + hidden_bias) + output_bias), in float64."""

    centre: np.ndarray  # (inputs,)
    spread: np.ndarray  # (inputs,)
    hidden_weights: np.ndarray  # (hidden, inputs)
    hidden_bias: np.ndarray  # (hidden,)
    output_weights: np.ndarray  # (classes, hidden)
    output_bias: np.ndarray  # (classes,)

    @property
    def inputs(self) -> int:
        return len(self.centre)

    @property
    def hidden(self) -> int:
        return len(self.hidden_bias)

    @property
    def classes(self) -> int:
        return len(self.output_bias)
