"""What people get from a model: sentences, reasons, other choices, and a scored queue."""
