"""How soon the ops of one datapath can run, and how often it can start."""
