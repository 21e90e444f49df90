"""The networks in PyTorch. runtime/nets holds their C++ twins; a test compares every layer."""
