"""Time kgen beside the tools that a team would use instead. docs/performance.md has the method."""
