"""Read and write text, tables, numbers and dates, for jobs, workflows and traffic alike."""
