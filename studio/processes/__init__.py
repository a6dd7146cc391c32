"""Makes sure that child processes and temporary files do not outlive this process, even if it is killed."""
