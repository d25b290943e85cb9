//! Glassledger's MCP server.
