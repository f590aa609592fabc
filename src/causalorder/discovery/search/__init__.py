"""The scores and searches behind `OrderSearch`."""
