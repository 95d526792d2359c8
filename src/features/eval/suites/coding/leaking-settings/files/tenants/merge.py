def merge(base, layer):
    merged = dict(base)
    _apply(merged, layer)
    return merged


def _apply(target, layer):
    for key, value in layer.items():
        if value is None:
            continue
        if isinstance(value, dict):
            if not isinstance(target.get(key), dict):
                target[key] = {}
            _apply(target[key], value)
        else:
            target[key] = value
