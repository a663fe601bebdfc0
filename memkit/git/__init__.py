"""The only code that runs git. GitPython is imported on first use, since hooks must start quickly."""
