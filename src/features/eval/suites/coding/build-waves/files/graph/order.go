package graph

import "sort"

// Order lists what must be built for the goals, each target after those it needs.
func (g *Graph) Order(goals ...string) ([]string, error) {
	var order []string
	finished := map[string]bool{}

	var visit func(names []string) error
	visit = func(names []string) error {
		targets := make([]string, len(names))
		for i, name := range names {
			targets[i] = g.resolve(name)
		}
		sort.Strings(targets)
		for _, target := range targets {
			needs, known := g.needs[target]
			done, seen := finished[target]
			switch {
			case !known:
				return &UnknownError{target}
			case done || g.fresh[target]:
				continue
			case seen:
				return &CycleError{target}
			}
			finished[target] = false
			if err := visit(needs); err != nil {
				return err
			}
			finished[target] = true
			order = append(order, target)
		}
		return nil
	}

	if err := visit(goals); err != nil {
		return nil, err
	}
	return order, nil
}
