"""What every layer needs: language, errors, progress and limits."""
