"""What an experiment is: the study file, the rows that it selects, and the schedule of trials that these make."""
