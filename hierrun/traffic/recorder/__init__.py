"""Run a job and write down what its nodes send. The job waits for our imports: keep them light."""
