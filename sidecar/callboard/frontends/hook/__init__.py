"""What a harness runs as its hook. These files are copied out, and run alone."""
