"""What every layer shares: problems, domains, runs, outcomes and errors."""
