"""The methods behind `approximate_nash`."""
