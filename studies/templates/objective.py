import numpy as np


def cost(x, ripple=10.0):
    """Rastrigin's function of the array x. Under @tuner.compiled it would run compiled."""
    return np.sum(x**2 + ripple * (1 - np.cos(2 * np.pi * x)))
