"""Every program that has hooks."""

from swarmscope.hooks import claude_code, codex, gemini_cli

PROGRAMS = {program.name: program for program in (claude_code.PROGRAM, codex.PROGRAM, gemini_cli.PROGRAM)}
