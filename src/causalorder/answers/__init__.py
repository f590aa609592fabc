"""What people and models say about variables: descriptions, pair scores and certain knowledge."""
