"""The hooks of coding agents: what each program sends and expects, and how its settings name them."""
