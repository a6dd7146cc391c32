"""The settings of a run, in the Input tab: their form, and their presets."""
