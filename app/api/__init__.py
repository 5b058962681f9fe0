"""HTTP: routes parse a request, call a service and present its answer."""
