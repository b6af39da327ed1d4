"""A piece's own file in another key or at another tempo, with all else in it kept."""
