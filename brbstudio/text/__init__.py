"""Rules from fault reports."""
