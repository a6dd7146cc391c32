"""The Stepgraph application: its window, its command line and the runner behind them."""
