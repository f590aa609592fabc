"""What every part needs in order to run: progress, deadlines, workers, compiling, and checks on settings."""
