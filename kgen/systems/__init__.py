"""One package for each system that kgen knows. `kgen.core.systems` finds them, and says what each may hold."""
