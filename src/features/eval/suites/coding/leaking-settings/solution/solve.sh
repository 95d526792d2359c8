. "$(dirname "$0")/../../_shared/edit.sh"
swap tenants/merge.py 'def merge' $'from copy import deepcopy\n\n\ndef merge'
swap tenants/merge.py 'dict(base)' 'deepcopy(base)'
swap tenants/merge.py 'target[key] = value' 'target[key] = deepcopy(value)'
swap tenants/registry.py 'from .defaults' $'from copy import deepcopy\n\nfrom .defaults'
swap tenants/registry.py 'overrides={}' 'overrides=None'
swap tenants/registry.py '(plan, overrides)' '(plan, deepcopy(overrides or {}))'
swap tenants/registry.py '[key] = value' '[key] = deepcopy(value)'
