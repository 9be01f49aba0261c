"""Notewright as an MCP server, for an assistant that brings its own model."""
