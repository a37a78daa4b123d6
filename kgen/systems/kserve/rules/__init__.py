"""What KServe's webhook refuses, and what it admits that fails or does nothing later."""
