# Compiled as it stands, for its generators.
