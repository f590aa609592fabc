"""What is asked: each protocol turns pairs of variables into requests, and replies into scores."""
