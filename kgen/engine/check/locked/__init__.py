"""What kgen.lock should hold, and what it gives. Loaded only where there is a lock, or `pin` asks for one."""
