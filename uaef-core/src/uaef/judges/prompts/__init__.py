"""What a judge is shown and asked for, and how its reply is read."""
