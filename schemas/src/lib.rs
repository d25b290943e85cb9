//! Glassledger's commands, replies, events and error codes, and their JSON Schemas.
