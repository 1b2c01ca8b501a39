"""Arrays in, arrays out: the SMO solver and the kernel table."""
