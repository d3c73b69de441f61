"""Answers in milliseconds: a user's segments, and ranked ads, from memory and over HTTP."""
