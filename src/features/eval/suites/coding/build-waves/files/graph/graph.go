// Package graph orders the targets of a build.
package graph

// Graph holds targets and what each needs. The zero value is empty and ready to use.
type Graph struct {
	needs   map[string][]string
	aliases map[string]string
	fresh   map[string]bool
}

// Add declares a target.
func (g *Graph) Add(target string, needs ...string) {
	if g.needs == nil {
		g.needs = map[string][]string{}
	}
	g.needs[target] = append(g.needs[target], needs...)
}

// Alias gives a target a second name, for goals and needs. Results hold only real names.
func (g *Graph) Alias(name, target string) {
	if g.aliases == nil {
		g.aliases = map[string]string{}
	}
	g.aliases[name] = target
}

// MarkFresh says that a target is already built. Nothing waits for it, or for what only it needs.
func (g *Graph) MarkFresh(target string) {
	if g.fresh == nil {
		g.fresh = map[string]bool{}
	}
	g.fresh[target] = true
}

func (g *Graph) resolve(name string) string {
	if target, ok := g.aliases[name]; ok {
		return target
	}
	return name
}
