"""The network, its axis and its calculus."""
