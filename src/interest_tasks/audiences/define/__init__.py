"""What an audience is: an expression or a lookalike, typed or saved."""
