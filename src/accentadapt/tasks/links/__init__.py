"""How a listener's predictions become mean responses, for each sort of task."""
