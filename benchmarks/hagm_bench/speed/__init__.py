"""`hagm-sdk bench`: the speed, memory and parity of each back end. `measuring.bench` runs it."""
