"""What long jobs stand on: pools of workers, a journal of answers, and checkpoints."""
