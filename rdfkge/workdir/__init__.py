"""What a job keeps on disk between commands."""
