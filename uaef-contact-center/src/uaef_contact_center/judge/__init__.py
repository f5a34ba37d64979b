"""The local judge. Only `card` is light: the rest needs NumPy, so import it on first use."""
