"""The surrogate that guides a refinement: pure numerics, from runs to predicted scores."""
