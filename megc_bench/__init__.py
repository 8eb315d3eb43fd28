"""Scorer, baselines and leaderboard for facial micro-expression spotting and recognition."""
