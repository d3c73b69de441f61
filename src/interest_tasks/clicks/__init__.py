"""Ad click prediction (Wang and Chen), and the boosted model that joins it to interests."""
