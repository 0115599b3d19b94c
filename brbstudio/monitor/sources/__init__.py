"""Where live readings come from. Sources only read, and connect only when they are told to."""
