"""Published graphs and real data to try methods on."""
