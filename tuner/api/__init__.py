"""What `import tuner` offers. The commands call the same functions."""
