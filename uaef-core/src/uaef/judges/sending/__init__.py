"""What every request passes through: the limit, the budget, retries and the count."""
