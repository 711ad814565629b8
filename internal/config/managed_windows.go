package config

const managedDir = "C:/Program Files/ClaudeCode"
