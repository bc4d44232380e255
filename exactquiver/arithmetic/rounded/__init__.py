"""The rounded arithmetics, float64 and `mp`, with all that concerns rounding: jumps, noise in a rank, enclosures."""
