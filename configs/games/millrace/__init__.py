"""Millrace, a game of dice and cards for two to four players. The rules are our own."""
