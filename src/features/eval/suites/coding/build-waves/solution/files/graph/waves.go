package graph

import "sort"

// Waves groups the targets of Order so that each needs only targets of earlier waves.
func (g *Graph) Waves(goals ...string) ([][]string, error) {
	order, err := g.Order(goals...)
	if err != nil {
		return nil, err
	}
	var waves [][]string
	readyIn := map[string]int{}
	for _, target := range order {
		wave := 0
		for _, need := range g.needs[target] {
			if ready := readyIn[g.resolve(need)]; ready > wave {
				wave = ready
			}
		}
		if wave == len(waves) {
			waves = append(waves, nil)
		}
		waves[wave] = append(waves[wave], target)
		readyIn[target] = wave + 1
	}
	for _, wave := range waves {
		sort.Strings(wave)
	}
	return waves, nil
}
