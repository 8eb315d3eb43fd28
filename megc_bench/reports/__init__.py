"""Tables, plots, pages and the leaderboard."""
