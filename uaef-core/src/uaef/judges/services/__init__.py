"""The clients of Bedrock and of OpenAI-compatible servers. Each sends a request once."""
