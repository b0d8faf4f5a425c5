"""Simulated specimens with known truth: one kit, and a maker for each fruit."""
