"""Events, output records and settings: the formats that outside programs depend on."""
