"""What a desk and a laptop exchange: the export's format, signatures, revocations, check-ins and suggestions."""
