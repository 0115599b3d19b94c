"""Consensus among redundant sensors, and the network that names their faults."""
