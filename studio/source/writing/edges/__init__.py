"""Changes fixed edges, joins, the branches of routers and the gotos of nodes."""
