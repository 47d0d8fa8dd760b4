"""What runs beside users' agents. It loads neither numpy nor a model."""
