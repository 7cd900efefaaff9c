"""What laptops report, and how the register is used."""
