def records(client, **query):
    return client.get("/v1/forecasts", params=query).raise_for_status().json()["forecasts"]


def board(client, **query):
    (only,) = client.get("/v1/scores", params=query).raise_for_status().json()["scores"]
    return only


def figures_of(scores):
    """The numbers of scores as one list, up to the magnitudes that the log keeps."""
    models = [scores["models"][name] for name in ("lstm", "etas")]
    kept = [model | {"counts": model["counts"][:7]} for model in models]
    return _flat([scores["windows"], scores["active_windows"], kept])


def _flat(value):
    if isinstance(value, dict):
        value = list(value.values())
    return [leaf for part in value for leaf in _flat(part)] if isinstance(value, list) else [value]
