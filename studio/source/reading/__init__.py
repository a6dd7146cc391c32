"""What the source says about a graph that is known: its builder's calls, its state, and where its functions go next."""
