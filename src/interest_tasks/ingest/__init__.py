"""From log files to checked days."""
