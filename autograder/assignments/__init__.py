"""Personal and ordinary assignments behind one interface, and their release."""
