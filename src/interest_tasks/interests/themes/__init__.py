"""Each user's queries as themes: the stage `cluster`."""
