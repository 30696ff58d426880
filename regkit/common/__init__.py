"""What every part shares: checks of options, phrases, saving files and showing results."""
