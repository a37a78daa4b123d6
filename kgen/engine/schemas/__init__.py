"""Objects against their CRDs' schemas and CEL rules, as the API server judges them under strict validation."""
