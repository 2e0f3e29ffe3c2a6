"""Default targets in finite games, from what lone deviations gain after a short spell of learning."""
