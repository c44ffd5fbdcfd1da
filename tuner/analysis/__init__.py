"""Pure functions from runs to numbers. NaN means undefined; nothing here reads or writes."""
