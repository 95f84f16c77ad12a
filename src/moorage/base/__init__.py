"""What every layer may use: time, errors for users, and proxies and certificates."""
