"""From a spec to the cells that it asks for."""
