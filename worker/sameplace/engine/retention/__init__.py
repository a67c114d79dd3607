"""Records that expire while their places stay."""
