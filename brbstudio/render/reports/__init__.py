"""Printed reports. `diagnosis` and `review` describe one as `blocks`, which `pdf` and `webpage` both set."""
