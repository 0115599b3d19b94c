"""The rule base, its checks, the compiled kernel and traces."""
