"""Tune the parameters of stochastic optimisers and rank them."""
