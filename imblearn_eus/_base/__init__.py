"""What every layer needs: checks, seeds, workers, process state and saving."""
