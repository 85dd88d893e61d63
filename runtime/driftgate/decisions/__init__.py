"""Decision tables: the DMN reader, FEEL, and the verdict on a result."""
