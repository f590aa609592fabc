"""Learning graphs from data. Each learner lives in its own module, so using one does not load the others."""
