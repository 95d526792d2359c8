package graph

// UnknownError names a target that was never added.
type UnknownError struct{ Target string }

func (e *UnknownError) Error() string { return "unknown target " + e.Target }

// CycleError names a target that needs itself.
type CycleError struct{ Target string }

func (e *CycleError) Error() string { return e.Target + " needs itself" }
